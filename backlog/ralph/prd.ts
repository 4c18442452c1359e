import { elementsOf, field, type JsonDocument, type Node, textField, textOf } from "../json/document.ts";
import type { JsonPlan } from "../json/plan.ts";
import { runInStages } from "../stages.ts";
import { type Item, idOf, labelled, toTasks } from "../structured/item.ts";
import { nextNumber } from "../structured/new-task.ts";
import { checkTaskCount } from "../task-limit.ts";

export const EMPTY_PRD = '{\n  "userStories": []\n}\n';

const PRIORITY_WORDS = ["critical", "high", "medium", "low"];

/** Reads ralph's prd.json. Nothing if the document is something else. */
export function readPrd(document: JsonDocument): JsonPlan | undefined {
  const list = field(document.root, "userStories");
  if (list?.type !== "array") return undefined;
  checkTaskCount(elementsOf(list).length);
  const plan = textField(document.root, "branchName").replace(/^ralph\//, "");
  const section = textField(document.root, "description");
  const stories = elementsOf(list)
    .map((story) => ({ story, rank: rankOf(story) }))
    .sort((a, b) => a.rank - b.rank);
  const items = stories.map(({ story }) => ({ ...readStory(document, story), plan, section }));
  return {
    items,
    parse() {
      const parsed = toTasks(items);
      // ralph builds one story at a time, so a story may rest on any earlier one, unless the file says on which.
      if (!stories.some(({ story }) => field(story, "dependsOn"))) runInStages(parsed.tasks.map((task) => [task]));
      return parsed;
    },
    add({ title, description }, isTaken) {
      const used = items.map(({ number }) => number);
      const id = nextNumber(used, "US-000", (number) => isTaken(idOf({ number, plan })));
      const lastRank = stories.at(-1)?.rank ?? 0;
      // After a story with no priority, only another with none comes last.
      const priority = Number.isFinite(lastRank) ? Math.floor(lastRank) + 1 : undefined;
      const story = { id, title, description, acceptanceCriteria: [], priority, passes: false, notes: "" };
      return { id: idOf({ number: id, plan }), edit: document.appendValue(list, story) };
    },
  };
}

/** Lowest first. ralph writes a number, and people also write "P1" or "high". */
function rankOf(story: Node): number {
  const written = textField(story, "priority").toLowerCase();
  if (PRIORITY_WORDS.includes(written)) return PRIORITY_WORDS.indexOf(written);
  return Number(/-?\d+(\.\d+)?/.exec(written)?.[0] ?? Infinity);
}

function readStory(document: JsonDocument, story: Node): Omit<Item, "plan" | "section"> {
  const passes = field(story, "passes");
  return {
    number: textField(story, "id"),
    title: textField(story, "title"),
    details: [
      textField(story, "description"),
      labelled("Acceptance criteria", textField(story, "acceptanceCriteria")),
      labelled("Notes", textField(story, "notes")),
    ],
    priority: 5,
    dependencies: elementsOf(field(story, "dependsOn")).map(textOf),
    state: passes?.value === true ? "done" : "open",
    status: textOf(passes),
    problem: passes?.type === "boolean" ? undefined : 'This story is not built until its "passes" is true or false.',
    line: document.lineAt(story.offset),
    completion: document.setField(story, "passes", true),
  };
}

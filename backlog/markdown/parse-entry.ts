import { hashContent } from "../content-hash.ts";
import { deriveId } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { parseCheckbox } from "./checkbox.ts";
import { consumeDependencies } from "./dependencies.ts";
import { readDetails } from "./details.ts";
import { type Entry, TASK_BYTES_MAX } from "./entries.ts";
import { truncate } from "./excerpt.ts";
import type { Tags } from "./tags.ts";
import { readTitle } from "./title.ts";

const PROBLEMS_SHOWN = 3;
const STEPS_DONE = "Every box under this line is ticked, so it may be done. Tick it, or add #wanted to have it built.";
/** Frozen, because all tasks share it. */
const EMPTY_LIST: string[] = [];
Object.freeze(EMPTY_LIST);

/** Turns an entry into a task. Also fills in `tags`, so that the caller can see `#skip` and `#wanted`. */
export function parseEntry({ line, box, boxAt, section, body, bytes, conflicted }: Entry, tags: Tags): TaskLine {
  const { problems } = tags;
  const tooLarge = bytes > TASK_BYTES_MAX;
  if (tooLarge) problems.push("This task is past the limit of 64 kB. Move the long text to a file, and name it here.");
  if (conflicted) problems.push("This task is inside a git conflict. Resolve the conflict.");
  const words = consumeDependencies(
    readTitle(box.rest.length > TASK_BYTES_MAX ? truncate(box.rest, 200) : box.rest, tags),
    tags,
  );
  const details = tooLarge || body.length === 0 ? "" : readDetails(body, tags);
  const title = words || (tags.run ?? "");
  if (!tags.wanted && hasOnlyTickedBoxes(body)) problems.push(STEPS_DONE);
  if (title === "") problems.push("This task has no title. Say what is wanted after the box.");

  const onlySubtracts = tags.scope.length > 0 && tags.scope.every((glob) => glob.startsWith("!"));
  const task: TaskLine = {
    id: tags.id ?? deriveId(title),
    title,
    details,
    section,
    tier: tags.tier ?? "T2",
    priority: tags.priority ?? 5,
    after: compact(tags.after.length > 1 ? [...new Set(tags.after)] : tags.after),
    scope: compact(onlySubtracts ? ["**", ...tags.scope] : tags.scope),
    checks: compact(tags.checks),
    artifacts: compact(tags.artifacts),
    verify: tags.verify,
    proposed: tags.proposed,
    repeatable: tags.repeatable,
    contentHash: "",
    line,
    done: box.mark !== " ",
    boxAt,
  };
  if (tags.run !== undefined) task.run = tags.run;
  if (tags.plan) task.plan = true;
  if (task.plan && task.run) problems.push('A script cannot be split into steps. Remove "#plan" or "run:".');
  if (!task.done && problems.length > 0) task.problem = problems.slice(0, PROBLEMS_SHOWN).join(" ");
  task.contentHash = hashContent(task);
  return task;
}

function hasOnlyTickedBoxes(body: Entry["body"]): boolean {
  const marks = body.flatMap(({ text, fenced }) => (fenced ? [] : (parseCheckbox(text)?.mark ?? [])));
  return marks.length > 0 && marks.every((mark) => mark.toLowerCase() === "x");
}

/** Saves memory: an array that was pushed to keeps spare capacity, and most of a task's lists are empty. */
const compact = (list: string[]): string[] => (list.length === 0 ? EMPTY_LIST : list.slice());

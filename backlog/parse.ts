import { isOpenBox } from "./boxes.ts";
import { readDetails } from "./details.ts";
import { type Entry, entriesOf } from "./entries.ts";
import { derivedId, digest, repeatId } from "./ids.ts";
import { type Outline, outlineOf } from "./outline.ts";
import { clip, quoted } from "./spelling.ts";
import { noTags } from "./tags.ts";
import type { Problem, Reading, TaskLine } from "./task.ts";
import { readTitle } from "./title.ts";

const TASK_BYTES_MAX = 64 * 1024;
const STRUCK = "This line is struck through, so it is left out. Tick it, delete it, or remove the ~~.";
const UNDER_DONE = "This open box is under a finished task, so it is not built. Remove its indent to make it a task.";

/** Reads a queue file. Whatever looks like a task and cannot be taken as one is named among the problems. */
export function parseQueue(text: string): Reading {
  const outline = outlineOf(text);
  const { entries, problems } = entriesOf(text, outline);
  const tasks: TaskLine[] = [];
  for (const entry of entries) {
    if (entry.box.flaw) {
      problems.push({ line: entry.line, message: entry.box.flaw });
      continue;
    }
    const task = taskOf(entry);
    if (!task.done && /^[*_]*~~.+~~/s.test(task.title)) problems.push({ line: task.line, message: STRUCK });
    else tasks.push(task);
    for (const { line, text, fenced } of task.done ? entry.body : []) {
      if (!fenced && isOpenBox(text)) problems.push({ line, message: UNDER_DONE });
    }
  }
  refuseLegend(tasks);
  separateRepeats(tasks);
  for (const { line, problem } of tasks) if (problem) problems.push({ line, message: problem });
  if (entries.length === 0 && problems.length === 0) problems.push(...whyNoBoxes(outline));
  return { tasks, problems: problems.sort((a, b) => a.line - b.line) };
}

function taskOf({ line, box, boxAt, section, body, conflicted }: Entry): TaskLine {
  const tags = noTags();
  const bytes = body.reduce((sum, { text }) => sum + Buffer.byteLength(text) + 1, Buffer.byteLength(box.rest));
  const tooLarge = bytes > TASK_BYTES_MAX;
  if (tooLarge)
    tags.faults.push("This task is past the limit of 64 kB. Move the long text to a file, and name it here.");
  if (conflicted) tags.faults.push("This task is inside a git conflict. Resolve the conflict.");
  const words = readTitle(box.rest.length > TASK_BYTES_MAX ? clip(box.rest, 200) : box.rest, tags);
  const details = tooLarge || body.length === 0 ? "" : readDetails(body, tags);
  const title = words || (tags.run ?? "");
  if (title === "") tags.faults.push("This task has no title. Say what is wanted after the box.");

  const { checks, artifacts, run, verify } = tags;
  const onlySubtracts = tags.scope.length > 0 && tags.scope.every((glob) => glob.startsWith("!"));
  const scope = onlySubtracts ? ["**", ...tags.scope] : tags.scope;
  // Ticking a step under the task, or wrapping its text again, is not a rewording.
  const meaning = `${title}\0${details.replace(/\[[xX]\]/g, "[ ]")}`.normalize().replace(/\s+/g, " ");
  const task: TaskLine = {
    id: tags.id ?? derivedId(title),
    title,
    details,
    section,
    tier: tags.tier ?? "T2",
    priority: tags.priority ?? 5,
    after: [...new Set(tags.after)],
    scope,
    checks,
    artifacts,
    verify,
    proposed: tags.proposed,
    repeatable: tags.repeatable,
    wording: digest(JSON.stringify([meaning, scope, checks, artifacts, run, verify])),
    line,
    done: box.mark !== " ",
    boxAt,
  };
  if (run !== undefined) task.run = run;
  if (!task.done && tags.faults.length > 0) task.problem = tags.faults.slice(0, 3).join(" ");
  return task;
}

/** `[ ] Todo` above `[x] Done` explains the marks. */
function refuseLegend(tasks: TaskLine[]): void {
  for (const [at, task] of tasks.entries()) {
    const next = tasks[at + 1];
    if (task.done || !next?.done || !/(^|[(（]|= )(done|completed?)[)）]?$/i.test(next.title)) continue;
    if (/(^|[(（]|= )(to.?do|pending|not started)[)）]?$/i.test(task.title)) {
      task.problem = "This looks like a legend, not a task. Put its boxes in backticks.";
    }
  }
}

/** The first line keeps the id, ticked or not, so that no tick hands it to another line. */
function separateRepeats(tasks: TaskLine[]): void {
  const seen = new Map<string, { first: TaskLine; count: number }>();
  for (const task of tasks) {
    // Ids name files, and some file systems ignore case.
    const key = task.id.toLowerCase();
    const group = seen.get(key);
    if (!group) {
      seen.set(key, { first: task, count: 1 });
      continue;
    }
    const [repeat, other] = task.done ? [group.first, task] : [task, group.first];
    if (!repeat.done) {
      const what = repeat.id === derivedId(repeat.title) ? "title" : `id ${quoted(repeat.id)}`;
      repeat.problem ??= `This repeats the ${what} of line ${other.line}${other.done ? ", which is done" : ""}. Delete it, or give it an id: of its own.`;
    }
    task.id = repeatId(task.id, ++group.count);
  }
}

function whyNoBoxes({ lines, itemEnds, literals }: Outline): Problem[] {
  const say = (at: number, why: string): Problem[] => [{ line: at + 1, message: `No tasks were found: ${why}` }];
  const item = itemEnds.findIndex((end) => end > 0);
  if (item >= 0) return say(item, 'this list has no boxes. Start each task with "- [ ] ".');
  for (let at = 0; at < lines.length; at++) {
    const literal = literals.get(at);
    if (literal?.kind === "code fence" && lines.slice(at, literal.end).some(isOpenBox)) {
      return say(at, "the only boxes are inside this code fence. Move them out of it.");
    }
    if (literal) at = literal.end - 1;
    else if (lines[at]?.startsWith("|")) return say(at, 'a table is not read. Give each task a "- [ ] " line.');
  }
  return [];
}

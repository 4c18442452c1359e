import { appendFileSync } from "node:fs";
import { lock } from "../lock.ts";
import { patchFile } from "../patch-file.ts";
import type { Plan } from "../source.ts";
import { meaningOf, type ParsedTasks, type TaskLine } from "../task.ts";
import { TASK_FILE_LIMIT } from "../task-file.ts";
import { addHeadingIfNeeded } from "./append.ts";
import { parseOutline } from "./outline.ts";
import { parseTaskFile } from "./parse.ts";
import { findMisreading, formatPlannedTask } from "./planned-lines.ts";
import { markerFor, STEPS_MARKER } from "./step-lists.ts";

/** Text to add at an offset of the file's text. */
interface Insertion {
  at: number;
  text: string;
}

/**
 * Adds a plan's tasks: under their line if the file has it, and otherwise at the end. Returns false, and writes
 * nothing, if they would not be read as planned or another task would be read differently.
 */
export function writePlan(file: string, plan: Plan): boolean {
  const unlock = lock(file);
  try {
    appendFileSync(file, "");
    let isWritten = false;
    patchFile(file, (text) => {
      const before = parseTaskFile(text);
      isWritten = before.tasks.some(({ id }) => id === plan.tasks[0]?.id);
      if (isWritten) return text;
      const insertion = insertionFor(text, before, plan);
      const patched = text.slice(0, insertion.at) + insertion.text + text.slice(insertion.at);
      return readsAsPlanned(patched, before, plan) ? patched : text;
    });
    return isWritten;
  } finally {
    unlock();
  }
}

function insertionFor(text: string, parsed: ParsedTasks, { stepsOf, tasks }: Plan): Insertion {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const lines = tasks.flatMap(formatPlannedTask);
  const owner = parsed.tasks.find(({ id }) => id === stepsOf);
  if (owner) {
    const { at, indent } = findEndOf(text, owner);
    return { at, text: [STEPS_MARKER, ...lines].map((line) => lineEnd + indent + line).join("") };
  }
  const list = stepsOf === undefined ? lines : [markerFor(stepsOf), ...lines.map((line) => `  ${line}`)];
  const added = addHeadingIfNeeded({ id: "", lines: list.join("\n") }, parsed).lines;
  const isAtLineStart = /^\uFEFF?$|[\r\n]$/.test(text);
  return { at: text.length, text: `${isAtLineStart ? "" : "\n"}${added}\n`.replaceAll("\n", lineEnd) };
}

/** The end of a task's last line, and the indent of what belongs to the task. */
function findEndOf(text: string, { line, boxAt }: TaskLine): { at: number; indent: string } {
  const { lines } = parseOutline(text);
  const first = line - 1;
  let last = first;
  for (let at = line; at < lines.count; at++) {
    if (lines.at(at).trim() === "") continue;
    if ((lines.indents[at] ?? 0) <= (lines.indents[first] ?? 0)) break;
    last = at;
  }
  return { at: lines.ends[last] ?? 0, indent: text.slice(lines.starts[first], boxAt - 1).replace(/\S/g, " ") };
}

function readsAsPlanned(text: string, before: ParsedTasks, { stepsOf, tasks }: Plan): boolean {
  if (Buffer.byteLength(text) > TASK_FILE_LIMIT.megabytes * 2 ** 20) return false;
  const after = new Map(parseTaskFile(text).tasks.map((task) => [task.id, task]));
  const isSame = (old: TaskLine, now = after.get(old.id)) =>
    now !== undefined &&
    meaningOf(now) === meaningOf(old) &&
    now.stepOf === old.stepOf &&
    !now.problem === !old.problem;
  return (
    after.size === before.tasks.length + tasks.length &&
    before.tasks.every((task) => isSame(task)) &&
    tasks.every((task) => !findMisreading(task, after.get(task.id)) && after.get(task.id)?.stepOf === stepsOf)
  );
}

import { appendFileSync } from "node:fs";
import { lock } from "../lock.ts";
import { patchFile } from "../patch-file.ts";
import type { Plan } from "../source.ts";
import { markerFor } from "../step-owners.ts";
import { meaningOf, type ParsedTasks, type TaskLine } from "../task.ts";
import { TASK_FILE_LIMIT } from "../task-file.ts";
import { addHeadingIfNeeded } from "./append.ts";
import { type Outline, parseOutline } from "./outline.ts";
import { parseTaskFile } from "./parse.ts";
import { findMisreading, formatPlannedTask } from "./planned-lines.ts";
import { parseMarker } from "./step-lists.ts";

/** Text to put in place of a part of the file's text. That part is empty, or a marker whose steps were deleted. */
interface Insertion {
  at: number;
  end: number;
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
      const patched = text.slice(0, insertion.at) + insertion.text + text.slice(insertion.end);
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
  const outline = parseOutline(text).lines;
  const owner = stepsOf && parsed.tasks.find(({ id }) => id === (stepsOf.idInFile ?? stepsOf.id));
  if (owner) {
    const indent = text.slice(outline.starts[owner.line - 1], owner.boxAt - 1).replace(/\S/g, " ");
    const last = lastLineUnder(outline, owner.line - 1);
    const at = outline.ends[parseMarker(outline.at(last)) ? last - 1 : last] ?? 0;
    const list = [markerFor(stepsOf), ...lines].map((line) => lineEnd + indent + line);
    return { at, end: outline.ends[last] ?? 0, text: list.join("") };
  }
  const list = stepsOf ? [`- ${markerFor(stepsOf)}`, ...lines.map((line) => `  ${line}`)] : lines;
  for (let at = 0; stepsOf && at < outline.count; at++) {
    const isEmptyList =
      outline.indents[at] === 0 && parseMarker(outline.at(at))?.id === stepsOf.id && lastLineUnder(outline, at) === at;
    if (isEmptyList) return { at: outline.starts[at] ?? 0, end: outline.ends[at] ?? 0, text: list.join(lineEnd) };
  }
  const added = addHeadingIfNeeded({ id: "", lines: list.join("\n") }, parsed).lines;
  const isAtLineStart = /^\uFEFF?$|[\r\n]$/.test(text);
  return {
    at: text.length,
    end: text.length,
    text: `${isAtLineStart ? "" : "\n"}${added}\n`.replaceAll("\n", lineEnd),
  };
}

/** The last line that is indented under the given one, or else that one. */
function lastLineUnder(lines: Outline["lines"], first: number): number {
  let last = first;
  for (let at = first + 1; at < lines.count; at++) {
    if (lines.at(at).trim() === "") continue;
    if ((lines.indents[at] ?? 0) <= (lines.indents[first] ?? 0)) break;
    last = at;
  }
  return last;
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
    tasks.every(
      (task) => !findMisreading(task, after.get(task.id)) && after.get(task.id)?.plannedFor?.id === stepsOf?.id,
    )
  );
}

import { closeSync, constants, openSync, readFileSync, writeSync } from "node:fs";
import { Failure } from "../../common/errors.ts";
import type { Plan } from "../source.ts";
import { meaningOf, type ParsedTasks, type TaskLine } from "../task.ts";
import { readTaskFile, sleepSync, TASK_FILE_LIMIT } from "../task-file.ts";
import { addHeadingIfNeeded, lock } from "./append.ts";
import { parseOutline } from "./outline.ts";
import { parseTaskFile } from "./parse.ts";
import { findMisreading, formatPlannedTask } from "./planned-lines.ts";
import { markerFor, STEPS_MARKER } from "./step-lists.ts";

const TRIES_MAX = 10;
const SAVE_WAIT_MS = 10;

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
    for (let tries = 0; tries < TRIES_MAX; tries++) {
      const text = readTaskFile(file) ?? "";
      const before = parseTaskFile(text);
      if (before.tasks.some(({ id }) => id === plan.tasks[0]?.id)) return true;
      const insertion = insertionFor(text, before, plan);
      const expected = text.slice(0, insertion.at) + insertion.text + text.slice(insertion.at);
      if (!readsAsPlanned(expected, before, plan)) return false;
      insert(file, text, insertion);
      if (readTaskFile(file) === expected) return true;
      // An editor saved at the same moment, and its version may or may not have the new lines.
      sleepSync(SAVE_WAIT_MS);
    }
    throw new Failure(`${file} kept changing, and the plan was not added. Stop whatever keeps writing it.`);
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

/** Writes in place, so that links and permissions are kept. It writes nothing if the file no longer holds `text`. */
function insert(file: string, text: string, insertion: Insertion): void {
  const bytes = Buffer.from(text);
  const position = Buffer.byteLength(text.slice(0, insertion.at));
  const added = Buffer.from(insertion.text);
  const tail = Buffer.concat([added, bytes.subarray(position)]);
  const handle = openSync(file, constants.O_RDWR | constants.O_CREAT);
  try {
    if (!readFileSync(handle).equals(bytes)) return;
    // The file grows first, so that a full disk cannot cut off the owner's text.
    const grown = writeSync(handle, Buffer.alloc(added.length, "\n"), 0, added.length, bytes.length);
    if (grown < added.length) throw new Failure(`The disk is full, and the plan was not added to ${file}.`);
    writeSync(handle, tail, 0, tail.length, position);
  } finally {
    closeSync(handle);
  }
}

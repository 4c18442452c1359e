import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Failure, UserError } from "../../common/errors.ts";
import { lock } from "../lock.ts";
import type { ParsedTasks, TaskLine } from "../task.ts";
import { readTaskFile, sleepSync, TASK_FILE_LIMIT } from "../task-file.ts";
import { parseTaskFile } from "./parse.ts";

const TRIES_MAX = 10;

/** The lines of one task, with `\n` between them. */
interface Addition {
  id: string;
  lines: string;
}

/**
 * Adds one task at the end of a task file, and never rewrites what is there.
 * `compose` is given the file's tasks and text. Other Nightmill processes cannot append until its result is written.
 */
export function append(
  file: string,
  compose: (tasks: TaskLine[], text: string) => Addition | undefined,
  parse = parseTaskFile,
): TaskLine | undefined {
  mkdirSync(dirname(file), { recursive: true });
  const unlock = lock(file);
  try {
    let text = readTaskFile(file) ?? "";
    let parsed = parse(text);
    const addition = compose(parsed.tasks, text);
    if (!addition) return undefined;
    for (let tries = 0; tries < TRIES_MAX; tries++) {
      const { tail, task } = prepareAppend(file, text, addHeadingIfNeeded(addition, parsed), parse);
      appendFileSync(file, tail);
      const expected = text + tail;
      text = readTaskFile(file) ?? "";
      if (text === expected) return task;
      // An editor saved at the same moment, and its version may or may not have the new line.
      sleepSync(10);
      text = readTaskFile(file) ?? "";
      parsed = parse(text);
      const saved = parsed.tasks.find(({ id }) => id === addition.id);
      if (saved) return saved;
    }
    throw new Failure(`${file} kept changing, and the task was not added. Stop whatever keeps writing it.`);
  } finally {
    unlock();
  }
}

/** If the file ends in an inactive section such as "Someday", the task gets its own heading so that it is built. */
export function addHeadingIfNeeded({ id, lines }: Addition, { inactiveSectionLevel }: ParsedTasks): Addition {
  return {
    id,
    lines: inactiveSectionLevel
      ? `\n${"#".repeat(inactiveSectionLevel > 6 ? 2 : inactiveSectionLevel)} Added\n\n${lines}`
      : lines,
  };
}

/** Parses the file as it would be after the append, so that nothing is written unless it will be read as this task. */
function prepareAppend(
  file: string,
  text: string,
  { id, lines }: Addition,
  parse: typeof parseTaskFile,
): { tail: string; task: TaskLine } {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const atLineStart = /^\uFEFF?$/.test(text) || /[\r\n]/.test(text.slice(-1));
  const tail = `${atLineStart ? "" : "\n"}${lines}\n`.replaceAll("\n", lineEnd);
  const { megabytes } = TASK_FILE_LIMIT;
  if (Buffer.byteLength(text + tail) > megabytes * 2 ** 20) {
    throw new UserError(
      `The task would take ${file} past the limit of ${megabytes} MB. Remove finished lines from it.`,
    );
  }
  const { tasks, problems } = parse(text + tail);
  const task = tasks.at(-1);
  const added = task !== undefined && task.boxAt >= text.length;
  if (added && task.id === id && !task.problem) return { tail, task };
  const cause = added
    ? { line: task.line, message: task.problem }
    : problems.findLast(({ message }) => message.includes("never closed"));
  const where = cause && !added ? `${file}:${cause.line}` : file;
  throw new UserError(
    `${where}: The task was not added. ${cause?.message ?? "It would not be read at the end of this file."}`,
  );
}

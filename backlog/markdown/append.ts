import { appendFileSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import lockfile from "proper-lockfile";
import { Failure, UserError } from "../../common/errors.ts";
import type { ParsedTasks, TaskLine } from "../task.ts";
import { parseTaskFile } from "./parse.ts";
import { pause, readTaskFile, TASK_FILE_LIMIT } from "./task-file.ts";

const TRIES_MAX = 10;
const LOCK_STALE_MS = 10_000;
const LOCK_WAIT_MS = 30_000;

/** The lines of one task, with `\n` between them. */
interface Addition {
  id: string;
  lines: string;
}

/**
 * Adds one task at the end of a queue file, and never rewrites what is there.
 * `compose` sees the file's tasks, and no other Nightmill process appends until its answer is written.
 */
export function append(file: string, compose: (tasks: TaskLine[]) => Addition | undefined): TaskLine | undefined {
  mkdirSync(dirname(file), { recursive: true });
  const unlock = lock(file);
  try {
    let text = readTaskFile(file) ?? "";
    let reading = parseTaskFile(text);
    const addition = compose(reading.tasks);
    if (!addition) return undefined;
    for (let tries = 0; tries < TRIES_MAX; tries++) {
      const { tail, task } = rehearse(file, text, underOwnHeading(addition, reading));
      appendFileSync(file, tail);
      const expected = text + tail;
      text = readTaskFile(file) ?? "";
      if (text === expected) return task;
      // An editor saved at the same moment, with or without the new line.
      pause(10);
      text = readTaskFile(file) ?? "";
      reading = parseTaskFile(text);
      const saved = reading.tasks.find(({ id }) => id === addition.id);
      if (saved) return saved;
    }
    throw new Failure(`${file} kept changing, and the task was not added. Stop whatever keeps writing it.`);
  } finally {
    unlock();
  }
}

/** A task added to a file that ends in "Someday" must not join that section. */
function underOwnHeading({ id, lines }: Addition, { asideLevel }: ParsedTasks): Addition {
  return { id, lines: asideLevel ? `\n${"#".repeat(asideLevel > 6 ? 2 : asideLevel)} Added\n\n${lines}` : lines };
}

/** Reads the file as it would be, so that nothing is written unless it will be understood. */
function rehearse(file: string, text: string, { id, lines }: Addition): { tail: string; task: TaskLine } {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const tail = `${/^\uFEFF?$/.test(text) || /[\r\n]/.test(text.slice(-1)) ? "" : "\n"}${lines}\n`.replaceAll(
    "\n",
    lineEnd,
  );
  const { megabytes } = TASK_FILE_LIMIT;
  if (Buffer.byteLength(text + tail) > megabytes * 2 ** 20) {
    throw new UserError(
      `The task would take ${file} past the limit of ${megabytes} MB. Remove finished lines from it.`,
    );
  }
  const { tasks, problems } = parseTaskFile(text + tail);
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

function lock(file: string): () => void {
  const target = existsSync(file) ? realpathSync(file) : file;
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (Date.now() < deadline) {
    try {
      return lockfile.lockSync(target, { realpath: false, stale: LOCK_STALE_MS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      pause(5);
    }
  }
  throw new Failure(`${target}.lock is held by another process, and the task was not added. Try again.`);
}

import { readTextFile } from "../common/text-file.ts";

export const TASK_FILE_LIMIT = { megabytes: 16, what: "a task file" };

/** The text of a task file, or undefined if there is no such file. */
export const readTaskFile = (file: string): string | undefined => readTextFile(file, TASK_FILE_LIMIT);

/** Blocks the thread, to give another writer a moment to finish. */
export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Whether a path in the repository is this source's file, or lies in its folder. */
export const isWithin = (source: string, path: string): boolean =>
  `${path}/`.startsWith(`${source.replace(/\/$/, "")}/`);

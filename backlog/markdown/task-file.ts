import { readTextFile } from "../../common/text-file.ts";

export const TASK_FILE_LIMIT = { megabytes: 16, what: "a Markdown task list" };

/** The text of a queue file, or nothing if there is no such file. */
export const readTaskFile = (file: string): string | undefined => readTextFile(file, TASK_FILE_LIMIT);

/** Gives another writer a moment to finish. */
export function pause(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

import { PastLimit } from "../common/errors.ts";

export const TASKS_MAX = 20_000;

/** A parser calls this as it counts, so that a source past the limit is refused before its tasks take up memory. */
export function checkTaskCount(count: number): void {
  if (count <= TASKS_MAX) return;
  const limit = TASKS_MAX.toLocaleString("en");
  throw new PastLimit(`The list is past the limit of ${limit} tasks, open and done. Move some to another file.`);
}

import { createReadStream, statSync } from "node:fs";
import { text } from "node:stream/consumers";

/** The end of a log, from the start of a line. Null if it has been pruned, or not begun. */
export async function readLogTail(file: string, bytes: number): Promise<string | null> {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) return null;
  const start = Math.max(0, size - bytes);
  const tail = await text(createReadStream(file, { start, end: start + bytes }));
  return start > 0 ? `…\n${tail.slice(tail.trimEnd().indexOf("\n") + 1)}` : tail;
}

import { closeSync, ftruncateSync, openSync, readFileSync, readSync, writeSync } from "node:fs";
import { Failure, UserError } from "../../common/errors.ts";
import { readTaskFile, sleepSync } from "../task-file.ts";
import { type Dialect, PLAIN } from "./dialect.ts";

const TRIES_MAX = 20;
const SAVE_WAIT_MS = 10;
/** How much text on each side of a checkbox must be unchanged just before the tick is written. */
const CONTEXT_BYTES = 256;

export const tickText = (text: string, boxAt: number, tick = "x"): string =>
  `${text.slice(0, boxAt)}${tick}${text.slice(boxAt + 1)}`;

/**
 * Ticks these tasks by writing one byte for each. An id that is absent or done is skipped, and so is a line with a
 * problem: it may be a new line that repeats the one that landed.
 */
export function tickInPlace(file: string, ids: string[], dialect = PLAIN): void {
  const wanted = new Set(ids);
  for (let tries = 1; tries <= TRIES_MAX; tries++) {
    try {
      if (tryTicking(file, wanted, dialect)) return;
    } catch (error) {
      // Halfway through an editor's save, the file may be gone or end inside a character.
      const isTransient = error instanceof UserError || (error as NodeJS.ErrnoException).code === "ENOENT";
      if (!isTransient || tries === TRIES_MAX) throw error;
      sleepSync(SAVE_WAIT_MS);
    }
  }
  throw new Failure(`${file} kept changing while it was being ticked. Stop whatever keeps writing it.`);
}

/** True if the file now holds the ticks, and nobody else wrote it meanwhile. */
function tryTicking(file: string, wanted: Set<string>, dialect: Dialect): boolean {
  const text = readTaskFile(file) ?? "";
  const found = dialect.parse(text).tasks.filter(({ id }) => wanted.has(id));
  const boxes = found.filter(({ done, problem }) => !done && !problem).map(({ boxAt }) => boxAt);
  const expected = boxes.length > 0 ? writeTicks(file, text, boxes, dialect.tickIn(text)) : text;
  // A missing line may only mean that an editor has emptied the file to write it again.
  if (found.length < wanted.size) sleepSync(SAVE_WAIT_MS);
  return expected === (readTaskFile(file) ?? "");
}

/** Returns what the file should now hold, or undefined if it no longer holds `text`. */
function writeTicks(file: string, text: string, boxes: number[], tick: string): string | undefined {
  const bytes = Buffer.from(text);
  const seen = Buffer.alloc(2 * CONTEXT_BYTES);
  const handle = openSync(file, "r+");
  try {
    if (!readFileSync(handle).equals(bytes)) return undefined;
    if (boxes.some((boxAt) => text[boxAt] !== " ")) return rewriteWithTicks(handle, text, boxes, tick);
    let position = 0;
    let previous = 0;
    for (const boxAt of boxes) {
      position += Buffer.byteLength(text.slice(previous, boxAt));
      previous = boxAt;
      const start = Math.max(0, position - CONTEXT_BYTES);
      const context = bytes.subarray(start, position + CONTEXT_BYTES);
      const length = readSync(handle, seen, 0, context.length, start);
      if (context.compare(seen, 0, length) !== 0) return undefined;
      writeSync(handle, tick, position);
      bytes.write(tick, position);
    }
    return bytes.toString();
  } finally {
    closeSync(handle);
  }
}

/** A no-break or wide space takes more bytes than the tick, so what follows it has to move. */
function rewriteWithTicks(handle: number, text: string, boxes: number[], tick: string): string {
  const ticked = boxes.reduce((edited, boxAt) => tickText(edited, boxAt, tick), text);
  ftruncateSync(handle, writeSync(handle, ticked, 0));
  return ticked;
}

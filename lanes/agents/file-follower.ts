import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { isFile } from "../process/programs.ts";

const NEWLINE = 10;

/** Reads a CLI's conversation file, one JSON entry a line, while the CLI is still writing it. */
export class FileFollower<Entry> {
  readonly #find: () => string | undefined;
  #file?: string;
  #offset = 0;

  /** `find` is asked until the file exists. */
  constructor(find: () => string | undefined) {
    this.#find = find;
  }

  /** The whole lines since the last call. Invalid ones are skipped, because a kill can leave one incomplete. */
  readNew(): Entry[] {
    this.#file ??= this.#find();
    // The agent can put anything in its place, and opening a pipe would block the daemon.
    if (!this.#file || !isFile(this.#file)) return [];
    const bytes = readFrom(this.#file, this.#offset);
    const whole = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    this.#offset += whole.length;
    return String(whole)
      .split("\n")
      .flatMap((line) => {
        try {
          return line.startsWith("{") ? [JSON.parse(line)] : [];
        } catch {
          return [];
        }
      });
  }
}

function readFrom(file: string, offset: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(descriptor).size - offset));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(descriptor);
  }
}

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { isFile } from "../process/programs.ts";

/** Reads a CLI's file of JSON objects while the CLI is still writing it. */
export class FileFollower<Entry> {
  readonly #find: () => string | undefined;
  readonly #ending: string;
  #file?: string;
  #offset = 0;

  /** `find` is asked until the file exists. `ending` is the text that only the end of an object has. */
  constructor(find: () => string | undefined, ending = "}\n") {
    this.#ending = ending;
    this.#find = find;
  }

  /** The whole entries since the last call. Invalid ones are skipped, because a kill can leave one incomplete. */
  readNew(): Entry[] {
    this.#file ??= this.#find();
    // The agent can put anything in its place, and opening a pipe would block the daemon.
    if (!this.#file || !isFile(this.#file)) return [];
    const bytes = readFrom(this.#file, this.#offset);
    const last = bytes.lastIndexOf(this.#ending);
    const whole = bytes.subarray(0, last < 0 ? 0 : last + this.#ending.length);
    this.#offset += whole.length;
    return String(whole)
      .split(this.#ending)
      .flatMap((text) => {
        try {
          return [JSON.parse(text.slice(text.lastIndexOf("\n{") + 1) + this.#ending)];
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

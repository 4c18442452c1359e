import { existsSync, realpathSync } from "node:fs";
import lockfile from "proper-lockfile";
import { Failure } from "../common/errors.ts";
import { sleepSync } from "./task-file.ts";

const LOCK_STALE_MS = 10_000;
const LOCK_WAIT_MS = 30_000;

/** Keeps other Nightmill processes from writing this file or folder. Returns a function that unlocks it. */
export function lock(file: string): () => void {
  const target = existsSync(file) ? realpathSync(file) : file;
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (Date.now() < deadline) {
    try {
      return lockfile.lockSync(target, { realpath: false, stale: LOCK_STALE_MS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      sleepSync(5);
    }
  }
  throw new Failure(`${target}.lock is held by another process, and nothing was written. Try again.`);
}

import {
  closeSync,
  fchmodSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { Failure, UserError } from "../common/errors.ts";
import { checkSize, fileVersion, readTaskFile, sleepSync } from "./task-file.ts";

const TRIES_MAX = 20;
const SAVE_WAIT_MS = 10;

/**
 * Replaces a file's text by `patch` of it, and starts again if an editor saves meanwhile. `patch` must return the
 * same text once its edit is there. An edit that changes the length cannot be written in place in one step, so the
 * file is replaced by a rename, and a kill leaves it whole.
 */
export function patchFile(file: string, patch: (text: string) => string): void {
  for (let tries = 1; tries <= TRIES_MAX; tries++) {
    try {
      const version = fileVersion(file);
      const text = readTaskFile(file) ?? "";
      const patched = patch(text);
      checkSize(Buffer.byteLength(patched), `With this edit, ${file}`);
      if (patched !== text) replaceIfUnchanged(realpathSync(file), text, patched);
      // Halfway through an editor's save, the file may be empty or gone.
      else if (text !== "" && fileVersion(file) === version) return;
      else if (tries === TRIES_MAX && text === "") return;
      else sleepSync(SAVE_WAIT_MS);
    } catch (error) {
      const isTransient = error instanceof UserError || (error as NodeJS.ErrnoException).code === "ENOENT";
      if (!isTransient || tries === TRIES_MAX) throw error;
      sleepSync(SAVE_WAIT_MS);
    }
  }
  throw new Failure(`${file} kept changing while it was being edited. Stop whatever keeps writing it.`);
}

function replaceIfUnchanged(file: string, text: string, patched: string): void {
  const temporary = `${file}.${process.pid}.tmp`;
  // Opened for writing too, so that a read-only file is refused and not replaced.
  const old = openSync(file, "r+");
  try {
    const { ino, mode } = fstatSync(old);
    const bytes = Buffer.from(text);
    writeDurably(temporary, patched, mode);
    if (!readWhole(old).equals(bytes) || statSync(file).ino !== ino) return;
    renameSync(temporary, file);
    // An editor that had opened the file before the rename writes to the old one. Its save is put back.
    sleepSync(SAVE_WAIT_MS);
    const saved = readWhole(old);
    if (!saved.equals(bytes) && readFileSync(file, "utf8") === patched) writeFileSync(file, saved);
  } finally {
    closeSync(old);
    rmSync(temporary, { force: true });
  }
}

function writeDurably(file: string, text: string, mode: number): void {
  const handle = openSync(file, "wx", mode);
  try {
    fchmodSync(handle, mode);
    writeFileSync(handle, text);
    fsyncSync(handle);
  } finally {
    closeSync(handle);
  }
}

function readWhole(handle: number): Buffer {
  const bytes = Buffer.alloc(fstatSync(handle).size);
  return bytes.subarray(0, readSync(handle, bytes, 0, bytes.length, 0));
}

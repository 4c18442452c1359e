import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Weave } from "./weave.ts";

export interface WovenFile {
  weave: Weave;
  isProgram: boolean;
}

export interface ReplayedTask {
  number: number;
  commit: string;
  paths: string[];
  after: number[];
  /** How long its builder takes, as a share of the mean. */
  effort: number;
}

/** A repository's last commits, as tasks that can be done in any order that respects `after`. */
export interface History {
  start: string;
  files: Record<string, WovenFile>;
  tasks: ReplayedTask[];
}

// latin1 keeps the bytes of any file.
export const readVersion = (path: string): string | undefined =>
  existsSync(path) ? readFileSync(path, "latin1") : undefined;

export function writeVersion(path: string, text: string | undefined, { isProgram }: WovenFile): void {
  if (text === undefined) {
    rmSync(path, { force: true });
    return;
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, "latin1");
  chmodSync(path, isProgram ? 0o755 : 0o644);
}

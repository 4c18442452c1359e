import { execFile } from "node:child_process";
import { chmodSync, lstatSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { systemPath } from "../process/shell.ts";

/** Well under the limit on a command line's length. */
const ROOTS_PER_CALL = 500;

/** The roots and everything below them that passes `tests`. find(1) walks a large tree several times as fast as Node. */
export async function find(folder: string, roots: string[], tests: string[] = []): Promise<string[]> {
  const present = roots.filter((root) => lstatSync(join(folder, root), { throwIfNoEntry: false }));
  const found: string[][] = [];
  for (let at = 0; at < present.length; at += ROOTS_PER_CALL) {
    const args = [...present.slice(at, at + ROOTS_PER_CALL).map((root) => `./${root}`), ...tests, "-print0"];
    const options = { cwd: folder, env: { PATH: systemPath() }, maxBuffer: 2 ** 30 };
    const { stdout } = await promisify(execFile)("find", args, options);
    found.push(
      stdout
        .split("\0")
        .slice(0, -1)
        .map((path) => path.slice(2)),
    );
  }
  return found.flat();
}

/**
 * Tests for what was written after a marker file. No program can set the change time back. A file with several links
 * also gets a new change time when it is linked elsewhere, as pnpm and uv do, so for those the modification time counts.
 */
export const writtenAfter = (marker: string): string[] => [
  ...["-cnewer", marker],
  ...["(", "-type", "d", "-o", "-links", "1", "-o", "-newer", marker, ")"],
];

/** Undoes a run's `chmod` on folders, since git knows nothing of their permissions. It does not enter `skipped`. */
export async function unlockFolders(folder: string, skipped: string[]): Promise<void> {
  const names = skipped.slice(0, ROOTS_PER_CALL).map((path) => `./${path.replace(/[*?[\\]/g, "\\$&")}`);
  const prunes = names.flatMap((name) => ["-path", name, "-prune", "-o"]);
  // Each folder is unlocked before it is entered.
  const args = [".", "!", "-type", "d", "-o", ...prunes, "!", "-perm", "-700", "-exec", "chmod", "=rwx", "{}", ";"];
  await promisify(execFile)("find", args, { cwd: folder, env: { PATH: systemPath() } });
}

/** Removes a file or folder, also one with read-only parts. It never follows a link. */
export async function removeAll(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });
  await remove().catch(() => {
    makeWritable(path);
    return remove();
  });
}

function makeWritable(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const entry of readdirSync(path, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(path, entry.name));
}

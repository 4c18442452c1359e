import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The folders of the PATH. A relative one would mean another place in every worktree. */
export function programFolders(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return [...new Set(folders.filter((folder) => isAbsolute(folder)).map((folder) => resolve(folder)))];
}

export const findOnPath = (name: string): string | undefined =>
  programFolders()
    .map((folder) => join(folder, name))
    .find((file) => isFile(file, constants.X_OK));

/** False also for one that is out of reach, or lacks the `rights`. */
export function isFile(path: string, rights = constants.F_OK): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, rights);
    return true;
  } catch {
    return false;
  }
}

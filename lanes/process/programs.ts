import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The absolute folders on the PATH. Relative ones, which `which` would search, differ from worktree to worktree. */
export function programFolders(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return [...new Set(folders.filter((folder) => isAbsolute(folder)).map((folder) => resolve(folder)))];
}

export const findOnPath = (name: string): string | undefined =>
  programFolders()
    .map((folder) => join(folder, name))
    .find((file) => isFile(file, constants.X_OK));

/** Also false for a file that is inaccessible, or does not permit the access `mode`. */
export function isFile(path: string, mode = constants.F_OK): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

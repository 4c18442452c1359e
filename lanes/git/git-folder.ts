import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

/** The checkout's own git folder, found without starting git. In a linked worktree, `.git` is a file that names it. */
export function gitFolderOf(checkout: string): string {
  const entry = join(checkout, ".git");
  if (!statSync(entry, { throwIfNoEntry: false })?.isFile()) return entry;
  return resolve(checkout, readFileSync(entry, "utf8").replace("gitdir:", "").trim());
}

/** Where `nightmill pull` keeps the owner's edits to task files while git works. */
export const setAsideFile = (checkout: string): string => join(gitFolderOf(checkout), "nightmill-pull.json");

/** A cheap fingerprint. It changes when the owner commits, pulls or switches branches. */
export function headVersion(checkout: string): string {
  const folder = gitFolderOf(checkout);
  const files = ["HEAD", "logs/HEAD", "reftable/tables.list"].map((name) => join(folder, name));
  return [...files, setAsideFile(checkout)]
    .map((file) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ctimeNs)
    .join();
}

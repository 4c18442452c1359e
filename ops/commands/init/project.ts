import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../../lanes/git/git.ts";

/** The files of a repository that builders will have: the tracked ones. */
export interface Project {
  files: string[];
  has(path: string): boolean;
  /** Empty for a file that is not there. */
  read(path: string): string;
  /** The files that match, as one text. */
  readAll(pattern: RegExp): string;
}

/** How one toolchain installs and checks a project. Each gate must pass alone, in a clean worktree after `setup`. */
export interface Recipe {
  toolchain: string;
  setup?: string;
  gates: Record<string, string>;
  keep?: string[];
}

export async function readProject(checkout: string): Promise<Project> {
  const list = (...flags: string[]) => new Git(checkout).fields(["ls-files", "-z", ...flags]);
  const tracked = await list();
  // Before the first `git add`, what is not ignored is the best guess at it.
  const files = tracked.length > 0 ? tracked : await list("--others", "--exclude-standard");
  const known = new Set(files);
  const has = (path: string) => known.has(path) && existsSync(join(checkout, path));
  const read = (path: string) => (has(path) ? new TextDecoder().decode(readFileSync(join(checkout, path))) : "");
  const readAll = (pattern: RegExp) =>
    files
      .filter((file) => pattern.test(file))
      .map(read)
      .join("\n");
  return { files, has, read, readAll };
}

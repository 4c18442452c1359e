// The throwaway `.git` that whoever runs in a worktree gets. It borrows the clone's objects, so they can use all of
// git, and no hook or setting of theirs runs in the daemon.
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { settingOf } from "../git/checkout.ts";
import type { Clone } from "../git/clone.ts";
import { isFile } from "../process/programs.ts";
import { resolvePath } from "../sandbox/mount-rules.ts";
import { contentsOf, mirror } from "./mirror-files.ts";

export interface GitFolderSpec {
  head: string;
  /** `origin/<branch>` is at `base`. */
  branch: string;
  base: string;
  /** An index of `head`. */
  indexFile: string;
  excludes: string[];
  /** The settings as `setup` left them, in place of the initial ones. */
  config?: string;
}

const baseRefIn = (folder: string, branch: string): string => join(folder, "refs/remotes/origin", branch);

export function writeGitFolder(
  clone: Clone,
  folder: string,
  { head, branch, base, indexFile, excludes, config }: GitFolderSpec,
): void {
  const { git, identity, checkout, tags } = clone;
  const format = settingOf(checkout.settings, "extensions.objectformat");
  const settings = [
    format ? `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}` : "",
    `[user]\nname = ${JSON.stringify(identity.name)}\nemail = ${JSON.stringify(identity.email)}`,
    "[commit]\ngpgsign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
  ];
  const shallow = join(git.folder, "shallow");
  const files: Parameters<typeof contentsOf>[0] = [
    ["config", config ?? settings.join("\n")],
    ["HEAD", `${head}\n`],
    ["index", readFileSync(indexFile)],
    ["objects/info/alternates", `${join(git.folder, "objects")}\n`],
    ["info/exclude", `${excludes.join("\n")}\n`],
    ["refs/remotes/origin/HEAD", `ref: refs/remotes/origin/${branch}\n`],
    [`refs/remotes/origin/${branch}`, `${base}\n`],
  ];
  if (tags) files.push(["packed-refs", tags]);
  if (existsSync(shallow)) files.push(["shallow", readFileSync(shallow)]);
  mirror(folder, contentsOf(files));
  utimesSync(baseRefIn(folder, branch), 0, 1);
}

/** The folder's settings, unless a run has put a link in their place, which could lead out of the sandbox. */
export function readGitConfig(worktree: string): string | undefined {
  const file = join(resolvePath(worktree).path, ".git/config");
  return resolvePath(file).path === file && isFile(file) ? readFileSync(file, "utf8") : undefined;
}

/** Whether anything has read `origin/<branch>` since the folder was written, going by the ref's access time. */
export function wasBaseRead(folder: string, branch: string): boolean {
  const baseRef = baseRefIn(folder, branch);
  const accessedAt = () => statSync(baseRef, { throwIfNoEntry: false })?.atimeMs;
  if (accessedAt() !== 0) return true;
  // If reading it now leaves no trace either, this disk keeps no access times, and it may have been read.
  readFileSync(baseRef);
  return accessedAt() === 0;
}

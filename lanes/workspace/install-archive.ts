// What `setup` made, as one file that other worktrees can unpack.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { systemPath } from "../process/shell.ts";
import { resolvePath } from "../sandbox/mount-rules.ts";
import { find } from "./find.ts";
import { InstalledFiles } from "./installed-files.ts";
import type { Installation } from "./setup.ts";
import { cacheMatcher, type Recipe } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

const run = (program: string, args: string[], signal: AbortSignal) =>
  promisify(execFile)(program, args, { env: { PATH: systemPath() }, signal });

/** Resolves with the reason if the archive would not stand for a run of `setup` in another worktree. */
export async function packInstallation(
  worktree: Worktree,
  { inputs, edits, gitConfig = "" }: Installation,
  { keep }: Recipe,
  archive: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { folder } = worktree;
  if (!inputs) return "what it reads is not known";
  if (inputs.readGit) return "it reads the git history";
  if (edits) return "it edits tracked files";
  if (keep.length > 0 && (await find(folder, (await worktree.listChanges()).untracked)).some(cacheMatcher(keep)))
    return "it may rely on a cache under `keep`";
  const listed = ["--null", "--no-recursion", "-T", InstalledFiles.listFileOf(worktree)];
  await run("tar", ["-cf", archive, "-C", folder, ...listed], signal);
  const names = [folder, resolvePath(folder).path];
  const isNamed = names.some((name) => gitConfig.includes(name)) || (await holdsAny(archive, names, signal));
  return isNamed ? "what it made names its own folder" : undefined;
}

function holdsAny(file: string, texts: string[], signal: AbortSignal): Promise<boolean> {
  return run("grep", ["-qaF", ...texts.flatMap((text) => ["-e", text]), file], signal).then(
    () => true,
    (error) => (error.code === 1 ? false : Promise.reject(error)),
  );
}

export async function unpackInstallation(
  worktree: Worktree,
  { roots }: Installation,
  archive: string,
  signal: AbortSignal,
): Promise<void> {
  await run("tar", ["-xpf", archive, "-C", worktree.folder], signal);
  await new InstalledFiles(worktree, roots, () => false).record();
}

// What `setup` made, as one file that other worktrees can unpack.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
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
  { inputs, edits, hasEnvironments, gitConfig = "" }: Installation,
  { keep }: Recipe,
  archive: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { folder } = worktree;
  if (!inputs) return "what it reads is not known";
  if (inputs.readGit) return "it reads the git history";
  if (hasEnvironments) return "it makes a virtual environment outside the worktree";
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

/** A digest of the files' contents. It also shows a path that is hashed or compressed, and so cannot be searched for. */
export async function digestContents(archive: string): Promise<string> {
  const hash = createHash("sha1");
  const tar = spawn("tar", ["-xOf", archive], { env: { PATH: systemPath() }, stdio: ["ignore", "pipe", "ignore"] });
  const [[code]] = await Promise.all([once(tar, "close"), pipeline(tar.stdout, hash)]);
  if (code !== 0) throw new Error(`tar exited with ${code}`);
  return hash.digest("hex");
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

import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTaskFile } from "../../../backlog/task-file.ts";
import { Failure, UserError } from "../../../common/errors.ts";
import { type Checkout, settingOf, type Target } from "../../../lanes/git/checkout.ts";
import type { Git } from "../../../lanes/git/git.ts";
import { gitFolderOf } from "../../../lanes/git/git-folder.ts";
import { mergeTaskFile } from "./merge.ts";
import { storedText, type TaskFiles } from "./task-files.ts";

const CONFLICT = /^<{7} [^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7} [^\n]*\n?/gms;
const IS_OFF = /^(false|no|off|0)$/i;

/** Runs git in the owner's terminal, with their prompts and hooks. */
export function gitAsOwner(checkout: string, args: string[]): boolean {
  const env = { ...process.env, GIT_EDITOR: "true" };
  return spawnSync("git", args, { cwd: checkout, env, stdio: "inherit" }).status === 0;
}

/** The first half of `git pull`. Returns what is to be taken in, and git's arguments for that. */
export async function fetchUpdate(
  git: Git,
  { settings }: Checkout,
  target: Target,
): Promise<{ incoming: string; args: string[] }> {
  const branch = await git.text(["branch", "--show-current"]);
  if (!branch) throw new UserError("No branch is checked out. Switch to one, and run this again.");
  if (target.remote && !settingOf(settings, `branch.${branch}.merge`))
    throw new UserError(
      `${branch} follows no branch. Switch to one that does, or run: git branch --set-upstream-to <remote branch>`,
    );
  if (target.remote && !gitAsOwner(git.folder, ["fetch"]))
    throw new Failure("git could not fetch. Nothing was changed.");
  // With no remote, work lands on a branch of this repository.
  const source = target.remote || !target.branch ? [] : [target.branch];
  const [incoming = "@{upstream}"] = source;
  if (!(await git.text(["rev-parse", "--verify", "--quiet", incoming], { okExitCodes: [1, 128] })))
    throw new Failure(
      `There is nothing to pull: ${target.remote ? `the branch that ${branch} follows has gone` : "nothing has landed yet"}.`,
    );
  return { incoming, args: [...updateCommand(settings, branch), ...source] };
}

/** A merge, unless the owner's settings for `git pull` say otherwise. */
function updateCommand(settings: Checkout["settings"], branch: string): string[] {
  const rebase = settingOf(settings, `branch.${branch}.rebase`) ?? settingOf(settings, "pull.rebase") ?? "false";
  const fastForward = settingOf(settings, "pull.ff") ?? "true";
  if (fastForward === "only") return ["merge", "--ff-only"];
  if (IS_OFF.test(rebase)) return ["merge", "--no-edit", IS_OFF.test(fastForward) ? "--no-ff" : "--ff"];
  return ["rebase", ...(rebase.startsWith("m") ? ["--rebase-merges"] : [])];
}

export function operationInProgress(checkout: string): "merge" | "rebase" | undefined {
  const has = (name: string) => existsSync(join(gitFolderOf(checkout), name));
  if (has("rebase-merge") || has("rebase-apply")) return "rebase";
  return has("MERGE_HEAD") ? "merge" : undefined;
}

/** Resolves git's conflicts in task files, and goes on with the merge or rebase for as long as it has no others. */
export async function finishUpdate(files: TaskFiles): Promise<{ hasResolved: boolean; unmerged: string[] }> {
  const { git } = files;
  for (let hasResolved = false; ; hasResolved = true) {
    const conflicted = await git.fields(["diff", "-z", "--name-only", "--diff-filter=U"]);
    const operation = operationInProgress(git.folder);
    const unmerged: string[] = [];
    for (const path of conflicted) {
      if (!(await resolveConflict(files, path, operation === "merge"))) unmerged.push(path);
      // With no operation in progress, the conflict is from a stash, whose edits were not staged.
      else await git.run(["--literal-pathspecs", operation ? "add" : "reset", "--", path]);
    }
    if (conflicted.length === 0 || unmerged.length > 0) return { hasResolved, unmerged };
    if (operation) gitAsOwner(git.folder, [operation, "--continue"]);
  }
}

/** It goes by the markers and not by the index, so that whatever the owner has typed there since is kept. */
async function resolveConflict({ git, formatOf }: TaskFiles, path: string, isOwnFirst: boolean): Promise<boolean> {
  const format = formatOf(path);
  const file = join(git.folder, path);
  const text = format && readTaskFile(file);
  if (!format || !text) return false;
  const own = text.replace(CONFLICT, isOwnFirst ? "$1" : "$2");
  const theirs = text.replace(CONFLICT, isOwnFirst ? "$2" : "$1");
  if (own === text) return false;
  const merged = await mergeTaskFile(git, { base: (await storedText(git, `:1:${path}`)) ?? "", own, theirs }, format);
  if (!merged.hasConflicts) writeFileSync(file, merged.text);
  return !merged.hasConflicts;
}

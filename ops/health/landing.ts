import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { type Checkout, resolveTarget } from "../../lanes/git/checkout.ts";
import { Clone } from "../../lanes/git/clone.ts";
import { Git } from "../../lanes/git/git.ts";
import { Remote, RemoteFailure } from "../../lanes/git/remote.ts";
import { refuseUnsupported } from "../../lanes/git/unsupported.ts";
import { blockingProblem, type CheckResult, ok, problemFromError } from "./check-result.ts";
import { checkUnpushed } from "./checkout.ts";

const OFFLINE = /could not resolve|unreachable|timed out|connection refused|failed to connect/i;
const NO_PROMPT = "Make `git push` work here with no prompt: load your key with ssh-add, or set a credential helper.";

/**
 * Rehearses a landing without changing anything. It uses a throwaway clone that is made like the daemon's, so
 * that it has the same credentials and signing key, and can be used while a daemon runs.
 */
export async function checkLanding(
  checkout: Checkout,
  config: Config,
  paths: Paths,
  scratch: string,
): Promise<CheckResult[]> {
  const target = resolveTarget(checkout, config);
  const clone = await Clone.open(join(scratch, "clone.git"), checkout);
  writeFileSync(join(clone.git.folder, "objects/info/alternates"), `${join(checkout.commonFolder, "objects")}\n`);
  try {
    return await checkBranch(clone, new Remote(clone, target, scratch));
  } catch (error) {
    if (!(error instanceof RemoteFailure)) throw error;
    const isOffline = OFFLINE.test(error.message);
    const fix = isOffline ? "Check the network, and the remote's address: git remote -v" : NO_PROMPT;
    const result = blockingProblem("push", `${target.remote} cannot be read: ${error.message}`, fix);
    // Lanes can build on the last known head, and their work waits in the merge queue.
    return [{ ...result, wastesNight: !(isOffline && existsSync(join(paths.clone, "refs/remotes"))) }];
  } finally {
    clone.objects.close();
  }
}

async function checkBranch(clone: Clone, remote: Remote): Promise<CheckResult[]> {
  const { target } = remote;
  const { heads, upstream, branch, source } = await remote.listBranches();
  const owner = new Git(clone.checkout.folder);
  const resolveCommit = (name = "") =>
    owner.text(["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { okExitCodes: [1] });
  const ownerHead = await resolveCommit("HEAD");
  if (!branch || !source || !ownerHead) {
    const fix = ownerHead && target.remote ? `git push -u ${target.remote} HEAD` : "Make a first commit, or pull one.";
    return [blockingProblem("push", "There is no branch to start from", fix)];
  }
  // The checkout may not have fetched the newest commits.
  const base =
    (await resolveCommit(heads.get(source))) || (await resolveCommit(`refs/remotes/${target.remote}/${source}`));
  const starts = source === branch ? "" : `, which will start from ${source}`;
  const [access, unpushed, unsupported] = await Promise.all([
    target.remote ? checkPush(remote, ownerHead) : checkNotCheckedOut(owner, branch),
    checkUnpushed(owner, { base: base || ownerHead, branch: source, remote: target.remote }, upstream),
    refuseUnsupported(clone, base || ownerHead).catch((error) => problemFromError("repository", error)),
  ]);
  const lands = target.remote
    ? `${target.remote} accepts your pushes; work lands on ${branch}${starts}. Branch protection shows only on a real push`
    : `There is no remote, so work lands on your branch ${branch}${starts}`;
  return [access ?? ok("push", lands), ...unpushed, ...(unsupported ? [unsupported] : [])];
}

function checkPush(remote: Remote, commit: string): Promise<CheckResult | undefined> {
  return remote.tryPush(commit).then(
    () => undefined,
    (error) => blockingProblem("push", `${remote.target.remote} would refuse a push: ${messageOf(error)}`, NO_PROMPT),
  );
}

async function checkNotCheckedOut(owner: Git, branch: string): Promise<CheckResult | undefined> {
  const folder = await owner.text(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]);
  if (!folder) return undefined;
  const detail = `There is no remote, and ${branch} is checked out in ${folder}, so nothing can land on it`;
  return blockingProblem("push", detail, "Check out another branch there, or set `branch` to another one.");
}

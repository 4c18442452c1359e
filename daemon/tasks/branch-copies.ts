import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ReadBranchCopy } from "../../backlog/source.ts";
import { UserError } from "../../common/errors.ts";
import type { Paths } from "../../config/paths.ts";
import { taskTextAt } from "../../gates/land/task-text.ts";
import { Git } from "../../lanes/git/git.ts";
import { setAsideFile } from "../../lanes/git/git-folder.ts";
import { Objects } from "../../lanes/git/objects.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";

const BEING_PULLED = "`nightmill pull` has set your edits aside. If it is not running, run it again to get them back.";

/** Lets task sources read their files as the branch has them at `head`. */
export async function withBranchCopies(
  paths: Pick<Paths, "checkout" | "clone">,
  { head, branch, defaultBranch }: Pick<FactoryRecord, "head" | "branch" | "defaultBranch">,
  use: (read: ReadBranchCopy) => Promise<void>,
): Promise<void> {
  if (existsSync(setAsideFile(paths.checkout))) {
    return use(async (file) => {
      if (existsSync(join(paths.checkout, file))) throw new UserError(BEING_PULLED);
      return undefined;
    });
  }
  if (!head || !existsSync(paths.clone)) return use(async () => undefined);
  // The checkout may not have fetched the head yet. Borrowing the clone's objects writes nothing to it.
  const git = new Git(paths.checkout);
  git.env.GIT_ALTERNATE_OBJECT_DIRECTORIES = `"${join(paths.clone, "objects").replace(/["\\]/g, "\\$&")}"`;
  const objects = new Objects(git);
  let base: string | undefined;
  let current: string | undefined;
  try {
    await use(async (file) => {
      const atHead = await taskTextAt(objects, head, file);
      const atCheckout = await taskTextAt(objects, "HEAD", file);
      if (atHead === undefined && atCheckout === undefined) return undefined;
      current ??= await git.text(["branch", "--show-current"]);
      if (defaultBranch && current !== branch && current !== defaultBranch)
        return { head: atHead ?? "", base: atCheckout ?? "", checkedOut: current || "the checked-out commit" };
      base ??= await findLastPulled(git, head, current === branch);
      const atBase = base ? await taskTextAt(objects, base, file) : undefined;
      if (atHead === undefined && atBase === undefined) return undefined;
      return { head: atHead ?? "", base: atBase ?? "", isRemoved: atHead === undefined };
    });
  } finally {
    await objects.close();
  }
}

/** The last commit that the checkout had from the branch. After a force push, the branch may no longer have it. */
async function findLastPulled(git: Git, head: string, isOnBranch: boolean): Promise<string> {
  const mergeBase = (...args: string[]) => git.text(["merge-base", ...args], { okExitCodes: [1, 128] });
  const [shared, forkPoint] = await Promise.all([
    mergeBase("HEAD", head),
    isOnBranch ? mergeBase("--fork-point", "@{upstream}", "HEAD") : "",
  ]);
  const isRewritten = forkPoint && forkPoint !== shared && (await mergeBase(forkPoint, shared)) === shared;
  return isRewritten ? forkPoint : shared;
}

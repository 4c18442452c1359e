import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ReadBranchCopy } from "../../backlog/source.ts";
import { TASK_FILE_LIMIT } from "../../backlog/task-file.ts";
import { PastLimit, UserError } from "../../common/errors.ts";
import { decodeText } from "../../common/text-file.ts";
import type { Paths } from "../../config/paths.ts";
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
  if (existsSync(setAsideFile(paths.checkout))) return use(() => Promise.reject(new UserError(BEING_PULLED)));
  if (!head || !existsSync(paths.clone)) return use(async () => undefined);
  // The checkout may not have fetched the head yet. Borrowing the clone's objects writes nothing to it.
  const git = new Git(paths.checkout);
  git.env.GIT_ALTERNATE_OBJECT_DIRECTORIES = `"${join(paths.clone, "objects").replace(/["\\]/g, "\\$&")}"`;
  const objects = new Objects(git);
  let base: string | undefined;
  let current: string | undefined;
  try {
    await use(async (file) => {
      const atHead = await textAt(objects, head, file);
      const atCheckout = await textAt(objects, "HEAD", file);
      if (atHead === undefined && atCheckout === undefined) return undefined;
      current ??= await git.text(["branch", "--show-current"]);
      if (defaultBranch && current !== branch && current !== defaultBranch)
        return { head: atHead ?? "", base: atCheckout ?? "", checkedOut: current || "the checked-out commit" };
      if (atHead === undefined) return undefined;
      base ??= await git.text(["merge-base", "HEAD", head], { okExitCodes: [1, 128] });
      return { head: atHead, base: (base && (await textAt(objects, base, file))) ?? "" };
    });
  } finally {
    await objects.close();
  }
}

async function textAt(objects: Objects, commit: string, file: string): Promise<string | undefined> {
  const blob = await objects.info(`${commit}:${file}`);
  if (blob?.type !== "blob") return undefined;
  const { megabytes } = TASK_FILE_LIMIT;
  if (blob.size > megabytes * 2 ** 20)
    throw new PastLimit(`${file} on the branch is past the limit of ${megabytes} MB. Make it smaller.`);
  return decodeText((await objects.read(blob.oid)) ?? Buffer.alloc(0), `${file} on the branch`);
}

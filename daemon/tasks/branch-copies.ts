import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ReadBranchCopy } from "../../backlog/source.ts";
import type { Paths } from "../../config/paths.ts";
import { taskTextAt } from "../../gates/land/task-text.ts";
import { Git } from "../../lanes/git/git.ts";
import { Objects } from "../../lanes/git/objects.ts";

/** Lets task sources read their files as the branch has them at `head`. */
export async function withBranchCopies(
  paths: Pick<Paths, "checkout" | "clone">,
  head: string | undefined,
  use: (read: ReadBranchCopy) => Promise<void>,
): Promise<void> {
  if (!head || !existsSync(paths.clone)) return use(async () => undefined);
  // The checkout may not have fetched the head yet. Borrowing the clone's objects writes nothing to it.
  const git = new Git(paths.checkout);
  git.env.GIT_ALTERNATE_OBJECT_DIRECTORIES = `"${join(paths.clone, "objects").replace(/["\\]/g, "\\$&")}"`;
  const objects = new Objects(git);
  let base: string | undefined;
  try {
    await use(async (file) => {
      const atHead = await taskTextAt(objects, head, file);
      if (atHead === undefined) return undefined;
      base ??= await git.text(["merge-base", "HEAD", head], { okExitCodes: [1, 128] });
      return { head: atHead, base: (base && (await taskTextAt(objects, base, file))) ?? "" };
    });
  } finally {
    await objects.close();
  }
}

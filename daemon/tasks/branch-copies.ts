import { existsSync } from "node:fs";
import { join } from "node:path";
import { TASK_FILE_LIMIT } from "../../backlog/markdown/task-file.ts";
import { UserError } from "../../common/errors.ts";
import { decodeText } from "../../common/text-file.ts";
import type { Paths } from "../../config/paths.ts";
import { Git } from "../../lanes/git/git.ts";
import { Objects } from "../../lanes/git/objects.ts";

/** A queue file that the branch tracks: as it is there, and as it was when the checkout last took from the branch. */
export interface BranchCopy {
  head: string;
  base: string;
}

export async function readBranchCopies(
  paths: Paths,
  head: string | undefined,
  files: string[],
): Promise<Map<string, BranchCopy>> {
  const copies = new Map<string, BranchCopy>();
  if (!head || !existsSync(paths.clone)) return copies;
  // The checkout may not have fetched the head yet. Borrowing the clone's objects writes nothing to it.
  const git = new Git(paths.checkout);
  git.env.GIT_ALTERNATE_OBJECT_DIRECTORIES = `"${join(paths.clone, "objects").replace(/["\\]/g, "\\$&")}"`;
  const objects = new Objects(git);
  const textAt = async (commit: string, file: string): Promise<string | undefined> => {
    const blob = await objects.info(`${commit}:${file}`);
    if (blob?.type !== "blob") return undefined;
    if (blob.size > TASK_FILE_LIMIT.megabytes * 2 ** 20) {
      throw new UserError(
        `${file} on the branch is past the limit of ${TASK_FILE_LIMIT.megabytes} MB. Make it smaller.`,
      );
    }
    return decodeText((await objects.read(blob.oid)) ?? Buffer.alloc(0), `${file} on the branch`);
  };
  try {
    let base: string | undefined;
    for (const file of files) {
      const atHead = await textAt(head, file);
      if (atHead === undefined) continue;
      base ??= await git.text(["merge-base", "HEAD", head], { answers: [1, 128] });
      copies.set(file, { head: atHead, base: (base && (await textAt(base, file))) ?? "" });
    }
    return copies;
  } finally {
    await objects.close();
  }
}

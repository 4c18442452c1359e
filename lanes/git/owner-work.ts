import { rmSync } from "node:fs";
import { join } from "node:path";
import { Failure, UserError } from "../../common/errors.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Clone } from "./clone.ts";
import { MODES } from "./objects.ts";
import { porcelain } from "./porcelain.ts";
import { applyChanges, replaceFileInTree } from "./tree-edits.ts";

/** Copies the owner's commits into the private clone, and returns what they add to `head`. */
export async function fetchOwnerWork(clone: Clone, revision: string, head: string): Promise<Work> {
  const { folder } = clone.checkout;
  const commit = await porcelain(folder)
    .revparse(["--verify", "--end-of-options", `${revision}^{commit}`])
    .catch(() => {
      throw new UserError(`There is no branch or commit "${revision}" in ${folder}. See: git branch`);
    });
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head"];
  // Only version 2 of the protocol allows fetching any commit by its id.
  await clone.git.run(["-c", "protocol.version=2", "fetch", ...flags, folder, commit]);
  const base = await clone.git.text(["merge-base", head, commit], { okExitCodes: [1] });
  if (!base) throw new Failure(`${revision} shares no history with the branch that Nightmill lands on.`);
  return { base, commit };
}

/** Snapshots the checkout with its uncommitted changes. A temporary index leaves the owner's untouched. */
export async function snapshotCheckout(clone: Clone, head: string): Promise<Work> {
  const { base, commit } = await fetchOwnerWork(clone, "HEAD", head);
  const { folder } = clone.checkout;
  const index = join(clone.git.folder, `owner-${crypto.randomUUID()}.index`);
  const options = { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } };
  try {
    await clone.git.run(["read-tree", commit], options);
    await clone.git.run(["add", "--all"], options);
    return await clone.createWork(base, await clone.git.text(["write-tree"], options));
  } finally {
    rmSync(index, { force: true });
  }
}

/** The same work, with its changes to these files and folders reverted. */
export async function revertFiles(clone: Clone, work: Work, files: string[]): Promise<Work> {
  let tree = await clone.objects.treeOf(work.commit);
  for (const file of files) {
    const old = await clone.objects.info(`${work.base}:${file}`);
    if (old?.type === "blob") tree = await replaceFileInTree(clone.objects, tree, file, old.oid);
    else if (old?.type === "tree")
      tree = await applyChanges(clone.objects, tree, [{ path: file, after: { mode: MODES.folder, oid: old.oid } }]);
  }
  return clone.createWork(work.base, tree);
}

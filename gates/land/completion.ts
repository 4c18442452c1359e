import type { TaskFileFormat } from "../../backlog/source.ts";
import { decodeText } from "../../common/text-file.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { replaceFileInTree } from "../../lanes/git/tree-edits.ts";

/** A task file, which is edited in the landing commit if the branch tracks it. */
export interface TaskFile {
  path: string;
  format: TaskFileFormat;
}

/** The tree with the task marked as done. The same tree if its file has no such open task. */
export async function completeInTree(objects: Objects, tree: string, file: TaskFile, id: string): Promise<string> {
  const text = await textAt(objects, tree, file.path);
  if (text === undefined) return tree;
  const done = file.format.markDone(text, id);
  return done === text ? tree : replaceFileInTree(objects, tree, file.path, await objects.write("blob", done));
}

/**
 * git reports a conflict when one side ticks a line and the other adds a line below it. If our side has only
 * completed tasks, this returns the tree with their version of the file and our tasks completed in it.
 */
export async function mergeCompletions(
  objects: Objects,
  tree: string,
  file: TaskFile,
  sides: Record<"base" | "ours" | "theirs", string>,
): Promise<string | undefined> {
  const base = await textAt(objects, sides.base, file.path);
  const ours = await textAt(objects, sides.ours, file.path);
  const theirs = await objects.info(`${sides.theirs}:${file.path}`);
  const completed = base !== undefined && ours !== undefined && file.format.completedBetween(base, ours);
  if (!completed || !theirs) return undefined;
  let merged = await replaceFileInTree(objects, tree, file.path, theirs.oid);
  for (const id of completed) merged = await completeInTree(objects, merged, file, id);
  return merged;
}

async function textAt(objects: Objects, treeish: string, path: string): Promise<string | undefined> {
  const blob = await objects.info(`${treeish}:${path}`);
  const bytes = blob?.type === "blob" && (await objects.read(blob.oid));
  return bytes ? decodeText(bytes, path) : undefined;
}

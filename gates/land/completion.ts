import { isReadFromFolder } from "../../backlog/folder-text.ts";
import type { TaskFileFormat } from "../../backlog/source.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { replaceTaskText, taskTextAt } from "./task-text.ts";

/** A task file or folder, which is edited in the landing commit if the branch tracks it. */
export interface TaskFile {
  path: string;
  format: TaskFileFormat;
}

/** Whether the file at `path` is part of what the format reads. */
export const holdsPath = (file: TaskFile, path: string): boolean =>
  path === file.path || (path.startsWith(`${file.path}/`) && isReadFromFolder(path.slice(file.path.length + 1)));

/** The tree with the task marked as done. The same tree if its file has no such open task. */
export async function completeInTree(objects: Objects, tree: string, file: TaskFile, id: string): Promise<string> {
  const before = await taskTextAt(objects, tree, file.path);
  if (before === undefined) return tree;
  return replaceTaskText(objects, tree, file.path, { before, after: file.format.markDone(before, id) });
}

/**
 * git reports a conflict when one side ticks a line and the other adds a line below it. If one side has only
 * completed tasks, this returns the tree with the other's version of the file and those tasks completed in it.
 */
export async function mergeCompletions(
  objects: Objects,
  tree: string,
  { path, format }: TaskFile,
  sides: Record<"base" | "ours" | "theirs", string>,
): Promise<string | undefined> {
  const [base, ours, theirs, before] = await Promise.all(
    [sides.base, sides.ours, sides.theirs, tree].map((treeish) => taskTextAt(objects, treeish, path)),
  );
  if (base === undefined || ours === undefined || theirs === undefined || before === undefined) return undefined;
  const carry = (from: string, to: string): string | undefined =>
    format.completedBetween(base, from)?.reduce((text, id) => format.markDone(text, id), to);
  const after = carry(ours, theirs) ?? carry(theirs, ours);
  return after === undefined ? undefined : replaceTaskText(objects, tree, path, { before, after });
}

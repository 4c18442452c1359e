import type { Clone } from "../../lanes/git/clone.ts";
import type { Origin, Resolution, Work } from "../../ledger/events/task.ts";
import { hasBuilder } from "../../ledger/records/task.ts";
import { completeInTree, holdsPath, mergeCompletions, type TaskFile } from "./completion.ts";
import type { Merger } from "./merge/merger.ts";

/** A change that asks to land. */
export interface Candidate {
  id: string;
  origin: Origin;
  work: Work;
  checks: string[];
  /** Changes whenever what would land, or what it must pass, does. */
  key: string;
  message: () => string;
  /** The task file in which the landing commit marks it as done, if the branch tracks that file. */
  taskFile?: string;
  /** Its id in that file, if that is another. */
  idInFile?: string;
}

export interface Stacked {
  kind: "stacked";
  /** The tip itself when there is nothing to add. */
  commit: string;
  /** It changes nothing, apart from marking its task as done. */
  empty: boolean;
  /** The conflicts that code resolved. */
  resolved: Resolution[];
  /** The change on the tip, if resolving made it another than the one that was checked. */
  altered?: Work;
}

export interface StackingParts {
  clone: Clone;
  merger: Merger;
  taskFiles: TaskFile[];
}

export interface Conflict {
  kind: "conflict";
  files: string[];
  reason?: string;
}

/** Makes the very commit that would land on `tip`, with no checkout. */
export async function stackCandidate(
  parts: StackingParts,
  candidate: Candidate,
  tip: string,
  signal: AbortSignal,
): Promise<Stacked | Conflict> {
  const { id, origin, work } = candidate;
  const { clone, merger, taskFiles } = parts;
  if (origin === "owner") return rebase(parts, work, tip, signal);
  if (origin === "merge") return merge(parts, candidate, tip, signal);
  const { tree, conflicts, resolved, altersChange, reason } = await merger.replay(work, tip, signal);
  const files =
    conflicts.length > 0 || !hasBuilder(candidate) ? conflicts : await uncheckedPaths(clone, work, tip, tree);
  if (files.length > 0) return { kind: "conflict", files, reason };
  const tipTree = await clone.objects.treeOf(tip);
  const taskFile = taskFiles.find(({ path }) => path === candidate.taskFile);
  const completed = taskFile ? await completeInTree(clone.objects, tree, taskFile, candidate.idInFile ?? id) : tree;
  const commit = completed === tipTree ? tip : await clone.commit(completed, [tip], candidate.message());
  const altered = altersChange && hasBuilder(candidate) ? await clone.createWork(tip, tree) : undefined;
  return { kind: "stacked", commit, empty: tree === tipTree, resolved, altered };
}

/** A merge follows renames, so it can move an edit to a path that the contract has not checked. */
async function uncheckedPaths({ objects }: Clone, work: Work, tip: string, tree: string): Promise<string[]> {
  if (work.base === tip) return [];
  const [checked, merged] = await Promise.all([objects.changes(work.base, work.commit), objects.changes(tip, tree)]);
  const paths = new Set(checked.map(({ path }) => path));
  return merged.map(({ path }) => path).filter((path) => !paths.has(path));
}

async function merge(
  { clone, merger, taskFiles }: StackingParts,
  { work, message }: Candidate,
  tip: string,
  signal: AbortSignal,
): Promise<Stacked | Conflict> {
  if (await clone.isAncestor(work.commit, tip)) return { kind: "stacked", commit: tip, empty: true, resolved: [] };
  const commits = { base: await clone.git.text(["merge-base", tip, work.commit]), ours: tip, theirs: work.commit };
  let { tree, conflicts, resolved } = await merger.resolve(await clone.merge(tip, work.commit), commits, signal);
  for (const path of conflicts) {
    const file = taskFiles.find((taskFile) => holdsPath(taskFile, path));
    const completed = file && (await mergeCompletions(clone.objects, tree, file, commits));
    if (!completed) return { kind: "conflict", files: conflicts };
    tree = completed;
  }
  return { kind: "stacked", commit: await clone.commit(tree, [tip, work.commit], message()), empty: false, resolved };
}

/** The owner's commits keep their authors and messages, and their ids where the branch has not moved. */
async function rebase(
  { clone, merger }: StackingParts,
  work: Work,
  tip: string,
  signal: AbortSignal,
): Promise<Stacked | Conflict> {
  if (await clone.isAncestor(tip, work.commit))
    return { kind: "stacked", commit: work.commit, empty: work.commit === tip, resolved: [] };
  const listing = [
    "rev-list",
    "--reverse",
    "--topo-order",
    "--no-merges",
    "--right-only",
    "--cherry-pick",
    `${tip}...${work.commit}`,
  ];
  let commit = tip;
  const resolved: Resolution[] = [];
  for (const own of (await clone.git.text(listing)).split("\n").filter(Boolean)) {
    const text = String(await clone.objects.read(own));
    const header = (name: string) => new RegExp(`^${name} (.*)$`, "m").exec(text)?.[1];
    const merged = await merger.replay({ base: header("parent") ?? work.base, commit: own }, commit, signal);
    if (merged.conflicts.length > 0) return { kind: "conflict", files: merged.conflicts };
    if (merged.tree === (await clone.objects.treeOf(commit))) continue;
    resolved.push(...merged.resolved);
    commit = await clone.commit(merged.tree, [commit], text.slice(text.indexOf("\n\n") + 2), header("author"));
  }
  return { kind: "stacked", commit, empty: commit === tip, resolved };
}

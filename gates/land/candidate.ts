import type { Clone } from "../../lanes/git/clone.ts";
import type { Origin, Work } from "../../ledger/events/task.ts";
import { hasBuilder } from "../../ledger/records/task.ts";
import { completeInTree, mergeCompletions, type TaskFile } from "./completion.ts";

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
}

export interface Stacked {
  kind: "stacked";
  /** The tip itself when there is nothing to add. */
  commit: string;
  /** It changes nothing, apart from marking its task as done. */
  empty: boolean;
}

export interface Conflict {
  kind: "conflict";
  files: string[];
}

/** Makes the very commit that would land on `tip`, with no checkout. */
export async function stackCandidate(
  clone: Clone,
  taskFiles: TaskFile[],
  candidate: Candidate,
  tip: string,
): Promise<Stacked | Conflict> {
  const { id, origin, work } = candidate;
  if (origin === "owner") return rebase(clone, work, tip);
  if (origin === "merge") return merge(clone, taskFiles, candidate, tip);
  const { tree, conflicts } = await clone.replay(work, tip);
  const files =
    conflicts.length > 0 || !hasBuilder(candidate) ? conflicts : await uncheckedPaths(clone, work, tip, tree);
  if (files.length > 0) return { kind: "conflict", files };
  const tipTree = await clone.objects.treeOf(tip);
  const taskFile = taskFiles.find(({ path }) => path === candidate.taskFile);
  const completed = taskFile ? await completeInTree(clone.objects, tree, taskFile, id) : tree;
  const commit = completed === tipTree ? tip : await clone.commit(completed, [tip], candidate.message());
  return { kind: "stacked", commit, empty: tree === tipTree };
}

/** A merge follows renames, so it can move an edit to a path that the contract has not checked. */
async function uncheckedPaths({ objects }: Clone, work: Work, tip: string, tree: string): Promise<string[]> {
  if (work.base === tip) return [];
  const [checked, merged] = await Promise.all([objects.changes(work.base, work.commit), objects.changes(tip, tree)]);
  const paths = new Set(checked.map(({ path }) => path));
  return merged.map(({ path }) => path).filter((path) => !paths.has(path));
}

async function merge(
  clone: Clone,
  taskFiles: TaskFile[],
  { work, message }: Candidate,
  tip: string,
): Promise<Stacked | Conflict> {
  if (await clone.isAncestor(work.commit, tip)) return { kind: "stacked", commit: tip, empty: true };
  let { tree, conflicts } = await clone.merge(tip, work.commit);
  for (const path of conflicts) {
    const file = taskFiles.find((taskFile) => taskFile.path === path);
    const base = await clone.git.text(["merge-base", tip, work.commit]);
    const resolved =
      file && (await mergeCompletions(clone.objects, tree, file, { base, ours: tip, theirs: work.commit }));
    if (!resolved) return { kind: "conflict", files: conflicts };
    tree = resolved;
  }
  return { kind: "stacked", commit: await clone.commit(tree, [tip, work.commit], message()), empty: false };
}

/** The owner's commits keep their authors and messages, and their ids where the branch has not moved. */
async function rebase(clone: Clone, work: Work, tip: string): Promise<Stacked | Conflict> {
  if (await clone.isAncestor(tip, work.commit))
    return { kind: "stacked", commit: work.commit, empty: work.commit === tip };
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
  for (const own of (await clone.git.text(listing)).split("\n").filter(Boolean)) {
    const text = String(await clone.objects.read(own));
    const header = (name: string) => new RegExp(`^${name} (.*)$`, "m").exec(text)?.[1];
    const { tree, conflicts } = await clone.replay({ base: header("parent") ?? work.base, commit: own }, commit);
    if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
    if (tree === (await clone.objects.treeOf(commit))) continue;
    commit = await clone.commit(tree, [commit], text.slice(text.indexOf("\n\n") + 2), header("author"));
  }
  return { kind: "stacked", commit, empty: commit === tip };
}

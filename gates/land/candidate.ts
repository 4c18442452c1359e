import type { Clone } from "../../lanes/git/clone.ts";
import type { Origin, Work } from "../../ledger/events/task.ts";
import { hasBuilder } from "../../ledger/records/task.ts";
import type { Ticker } from "./completion.ts";

/** A change that asks to land. */
export interface Candidate {
  id: string;
  origin: Origin;
  work: Work;
  checks: string[];
  /** Changes whenever what would land, or what it must pass, does. */
  key: string;
  message: () => string;
  /** The queue file in which the landing commit ticks its line, if the branch tracks that file. */
  queueFile?: string;
}

export type Stacked =
  /** `commit` is the tip itself when there is nothing to add. `empty` does not count the tick. */
  { kind: "stacked"; commit: string; empty: boolean } | { kind: "conflict"; files: string[] };

/** Makes the very commit that would land on `tip`, with no checkout. */
export async function stack(clone: Clone, ticker: Ticker, candidate: Candidate, tip: string): Promise<Stacked> {
  const { id, origin, work, queueFile } = candidate;
  if (origin === "owner") return rebase(clone, work, tip);
  if (origin === "merge") return merge(clone, ticker, candidate, tip);
  const { tree, conflicts } = await clone.replay(work, tip);
  const files =
    conflicts.length > 0 || !hasBuilder(candidate) ? conflicts : await unjudgedPaths(clone, work, tip, tree);
  if (files.length > 0) return { kind: "conflict", files };
  const tipTree = await clone.objects.treeOf(tip);
  const ticked = queueFile ? await ticker.tick(tree, queueFile, id) : tree;
  const commit = ticked === tipTree ? tip : await clone.commit(ticked, [tip], candidate.message());
  return { kind: "stacked", commit, empty: tree === tipTree };
}

/** A merge follows renames, and could carry an edit to a path that is protected, or needs a review. */
async function unjudgedPaths({ objects }: Clone, work: Work, tip: string, tree: string): Promise<string[]> {
  if (work.base === tip) return [];
  const [judged, merged] = await Promise.all([objects.changes(work.base, work.commit), objects.changes(tip, tree)]);
  const paths = new Set(judged.map(({ path }) => path));
  return merged.map(({ path }) => path).filter((path) => !paths.has(path));
}

async function merge(clone: Clone, ticker: Ticker, { work, message }: Candidate, tip: string): Promise<Stacked> {
  if (await clone.isAncestor(work.commit, tip)) return { kind: "stacked", commit: tip, empty: true };
  let { tree, conflicts } = await clone.merge(tip, work.commit);
  for (const file of conflicts) {
    const base = await clone.git.text(["merge-base", tip, work.commit]);
    const resolved = await ticker.mergeTicks(tree, file, { base, ours: tip, theirs: work.commit });
    if (!resolved) return { kind: "conflict", files: conflicts };
    tree = resolved;
  }
  return { kind: "stacked", commit: await clone.commit(tree, [tip, work.commit], message()), empty: false };
}

/** The owner's commits keep their authors and messages, and their ids where the branch has not moved. */
async function rebase(clone: Clone, work: Work, tip: string): Promise<Stacked> {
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

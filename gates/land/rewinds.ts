import type { Clone } from "../../lanes/git/clone.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Records } from "../../ledger/reader.ts";
import { readHistory } from "./history.ts";
import type { Move } from "./reconcile.ts";

/** How many of the branch's new commits are tried as the squash of a task. */
const SQUASHES_MAX = 10;

/**
 * What follows when commits have left the branch, because it was rewound, rewritten or deleted. A task is no longer
 * landed unless the branch is shown to have its change, and one whose revert has left is landed again.
 */
export async function findRewinds(records: Records, clone: Clone, { since, head }: Move): Promise<NewEvent[]> {
  if (!since || !(await clone.objects.info(since)) || (await clone.isAncestor(since, head))) return [];
  // What the new commits say of a task stands, as after a rebase.
  const settled = new Set((await readHistory(clone, since, head)).map(({ task }) => task));
  const fork = await clone.git.text(["merge-base", since, head], { okExitCodes: [1] });
  const events: NewEvent[] = [];
  const kept: string[] = [];
  for (const { kind, task, commit } of (await readHistory(clone, head, since)).reverse()) {
    const record = records.task(task);
    if (!record || settled.has(task)) continue;
    settled.add(task);
    const { state, title } = record;
    if (kind === "reverted" && state.kind === "reverted") {
      const isBack = (await clone.isAncestor(state.landing.commit, head)) && !(await hasChange(clone, commit, head));
      if (isBack) events.push({ kind: "task.landed", task, title, commit: state.landing.commit, found: true });
    } else if (kind === "landed" && state.kind === "landed") {
      // A later change to the same lines hides this one, so then the two are looked for together.
      const squashes = [commit, kept.at(-1) ?? since].map((last) => ({ base: fork, commit: last }));
      const isKept =
        (await hasChange(clone, commit, head)) ?? (fork && (await wasSquashed(clone, commit, squashes, head)));
      if (isKept) kept.push(commit);
      else events.push({ kind: "task.reverted", task, commit: head, byHand: true, isRewound: true });
    }
  }
  return events;
}

const hasChange = async (clone: Clone, commit: string, head: string): Promise<boolean | undefined> => {
  const parent = await clone.objects.info(`${commit}^`);
  return parent && contains(clone, head, { base: parent.oid, commit });
};

/** Whether applying the change would alter nothing. Unknown if it conflicts. */
async function contains(clone: Clone, commit: string, change: Work): Promise<boolean | undefined> {
  const { tree, conflicts } = await clone.replay(change, commit);
  return conflicts.length > 0 ? undefined : tree === (await clone.objects.treeOf(commit));
}

/** Whether a new commit of the branch that touches the files of `commit` has one of these changes whole. */
async function wasSquashed(clone: Clone, commit: string, changes: Work[], head: string): Promise<boolean> {
  const paths = (await clone.objects.changes(`${commit}^`, commit)).map(({ path }) => path);
  const input = [head, `^${commit}`, "--", ...paths].join("\n");
  const listing = await clone.git.text(["--literal-pathspecs", "rev-list", "--reverse", "--stdin"], { input });
  for (const squash of listing.split("\n").filter(Boolean).slice(0, SQUASHES_MAX))
    for (const change of changes) if (await contains(clone, squash, change)) return true;
  return false;
}

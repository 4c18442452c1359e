import type { CarriedWork } from "../../../lanes/executor/prompt.ts";
import type { Clone } from "../../../lanes/git/clone.ts";
import type { Work } from "../../../ledger/events/task.ts";
import type { Merger } from "./merger.ts";

/** Moves a task's earlier work onto the branch's head. The builder is left only the conflicts that code cannot resolve. */
export async function carryOver(
  { clone, merger }: { clone: Clone; merger: Merger },
  work: Work | undefined,
  head: string,
  signal: AbortSignal,
): Promise<CarriedWork> {
  if (!work || !(await clone.objects.info(work.commit))) return { commit: head, conflicts: [], landedMeanwhile: [] };
  const { tree, conflicts } = await merger.replay(work, head, signal);
  const { commit } = await clone.createWork(head, tree);
  const log =
    work.base === head ? "" : await clone.git.text(["log", "-n20", "--format=%h %s", `${work.base}..${head}`]);
  return { commit, conflicts, landedMeanwhile: log.split("\n").filter(Boolean) };
}

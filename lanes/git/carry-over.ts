import type { Work } from "../../ledger/events/task.ts";
import type { Clone } from "./clone.ts";

/** A task's earlier work, moved onto the branch's head. */
export interface CarriedWork {
  /** Where the next run starts: the head itself if there is no earlier work. It may hold conflict markers. */
  commit: string;
  conflicts: string[];
  /** The commits that are now under the work, each as its id and subject. */
  landedMeanwhile: string[];
}

export async function carryOver(clone: Clone, work: Work | undefined, head: string): Promise<CarriedWork> {
  if (!work || !(await clone.objects.info(work.commit))) return { commit: head, conflicts: [], landedMeanwhile: [] };
  const { tree, conflicts } = await clone.replay(work, head);
  const { commit } = await clone.createWork(head, tree);
  const log =
    work.base === head ? "" : await clone.git.text(["log", "-n20", "--format=%h %s", `${work.base}..${head}`]);
  return { commit, conflicts, landedMeanwhile: log.split("\n").filter(Boolean) };
}

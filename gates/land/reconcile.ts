import type { Clone } from "../../lanes/git/clone.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Records } from "../../ledger/reader.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { readHistory } from "./history.ts";

/** The branch moved from `since`, if that is known, to `head`. */
export interface Move {
  since: string | undefined;
  head: string;
}

/**
 * The landings and reverts in the new commits that the ledger does not have, apart from the tasks in `recorded`.
 * git is the truth about what landed, also after a push that went unrecorded or with the ledger lost.
 */
export async function findLandings(
  records: Records,
  clone: Clone,
  move: Move,
  recorded: string[],
): Promise<NewEvent[]> {
  const isLanded = new Map(recorded.map((task) => [task, true]));
  return (await readHistory(clone, move.since, move.head)).flatMap((entry): NewEvent[] => {
    const { task, commit } = entry;
    const record = records.task(task);
    const wasLanded = isLanded.get(task) ?? hasLanded(record);
    isLanded.set(task, entry.kind !== "reverted");
    if (entry.kind === "reverted")
      return wasLanded ? [{ kind: "task.reverted", task, commit, byHand: entry.byHand }] : [];
    if (wasLanded) return [];
    // A task that comes back because its revert was reverted was not built again, so it has no duration.
    const durationMs = record?.builtAt && !("landing" in record.state) ? Date.now() - record.builtAt : undefined;
    // The commit's own words come first: another clone may have landed another task under this id.
    const title = entry.line?.title ?? record?.title ?? entry.subject;
    const wording = entry.line?.contentHash;
    // Only work that was built here is surely that of the open line here.
    const leavesTick = durationMs !== undefined && (wording ?? record?.line?.contentHash) === record?.line?.contentHash;
    return [{ kind: `task.${entry.kind}`, task, commit, title, wording, found: true, durationMs, leavesTick }];
  });
}

import { isDeepStrictEqual } from "node:util";
import { listSome } from "../../common/format.ts";
import type { Candidate, Conflict, Stacked } from "../../gates/land/candidate.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { attemptRef } from "../../lanes/workspace/workspace.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { hasBuilder, newRecord } from "../../ledger/records/task.ts";

/** Records what follows from merging a candidate with `commit`. A clean merge leaves no record. */
export async function recordMerge(
  { ledger, objects }: { ledger: Ledger; objects: Objects },
  candidate: Candidate,
  merged: Stacked | Conflict,
  commit: string,
): Promise<void> {
  const task = candidate.id;
  if (merged.kind === "conflict") {
    const { files } = merged;
    if (hasBuilder(candidate))
      return ledger.append({ kind: "task.conflicted", task, files, commit, reason: merged.reason });
    const reason = `It conflicts with the branch in ${listSome(files)}`;
    return ledger.append({ kind: "task.held", task, cause: "landing", reason });
  }
  const { resolved, altered } = merged;
  const record = ledger.task(task) ?? newRecord(task);
  if (altered) {
    await objects.setRef(attemptRef(task, record.totals.runs), altered.commit);
    ledger.append({ kind: "work.resolved", task, resolved, work: altered });
  } else if (resolved.length > 0 && !isDeepStrictEqual(resolved, record.resolved))
    ledger.append({ kind: "conflict.resolved", task, resolved, commit });
}

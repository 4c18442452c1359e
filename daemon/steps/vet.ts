import type { Task } from "../../backlog/task.ts";
import { dryRun } from "../../gates/land/dry-run.ts";
import type { Factory } from "../factory.ts";
import { candidateOf } from "../plan/candidates.ts";
import { afterConflict, afterRed, isBaseJudged } from "../retry/failures.ts";
import { NO_REVIEW_NEEDED } from "./contract.ts";
import { review } from "./review.ts";

/** Gates a change by itself before it may join the queue, and has it reviewed if it needs that. */
export async function vet(factory: Factory, task: Task, signal: AbortSignal): Promise<void> {
  const { ledger, head } = factory;
  const record = ledger.task(task.id);
  if (!record?.work) throw new Error("Its work is missing from the ledger");
  const candidate = candidateOf(record, record.work, task, factory.facts());
  const wasBaseRed = ledger.factory.redBase?.commit === head;
  const result = await factory.turns.dryRuns.add(() => dryRun(factory, candidate, head, signal));
  if (result.kind === "stopped") return;
  if (result.kind === "could-not-run") throw new Error(result.reason);
  if (result.kind === "conflict") ledger.append(afterConflict(candidate, result.files, head));
  else if (result.kind === "red") {
    // The base may have come under doubt meanwhile. If that is borne out, the change is gated again later.
    const isJudged = () => isBaseJudged(ledger.factory) || ledger.factory.incidents.gates !== undefined || undefined;
    if (!isJudged()) await ledger.until(isJudged, signal);
    if (isBaseJudged(ledger.factory))
      ledger.append(await afterRed(factory, candidate, result, { commit: head, isRed: wasBaseRed }));
  } else if (record.reviewReasons?.length || record.review?.open.length) {
    if (record.phase !== "reviewing") ledger.append({ kind: "review.wanted", task: task.id });
    await factory.turns.reviews.add(() => review(factory, task, record, result, signal));
  } else ledger.append({ kind: "review.skipped", task: task.id, reason: NO_REVIEW_NEEDED });
}

import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { type TaskRecord, workOf } from "../../ledger/records/task.ts";
import { candidateOf } from "../plan/candidates.ts";
import type { StepOf } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { conflictEvent } from "../retry/failures.ts";
import { type RedGateNeeds, recordRedGate } from "../retry/red-gate.ts";
import { NO_REVIEW_NEEDED } from "./contract.ts";

/** As much of each gate's output as a reviewer is shown. */
const OUTPUT_CHARACTERS = 2000;

export interface PrecheckNeeds extends RedGateNeeds {
  queue: Pick<MergeQueue, "dryRun">;
  facts(): Facts;
}

/** The pre-merge check: gates a change by itself, so that a red one costs no review and spoils no batch. */
export async function precheck(
  needs: PrecheckNeeds,
  { task, head }: StepOf<"precheck">,
  record: TaskRecord,
  signal: AbortSignal,
): Promise<void> {
  const { ledger } = needs;
  const { id } = task;
  const candidate = candidateOf(record, workOf(record), task, needs.facts());
  const wasBaseRed = ledger.factory.redBase?.commit === head;
  ledger.append({ kind: "precheck.started", task: id });
  const result = await needs.queue.dryRun(candidate, { tip: head, head }, signal);
  if (result.kind === "stopped") return;
  if (result.kind === "could-not-run") throw new Error(result.reason);
  if (result.kind === "conflict") return ledger.append(conflictEvent(candidate, result.files, head));
  if (result.kind === "red") {
    // If the base has turned green or moved meanwhile, it may have been the cause, and the change is gated again.
    const { redBase, head: now } = ledger.factory;
    const hasBaseChanged = wasBaseRed && (redBase?.commit !== head || now !== head);
    return hasBaseChanged ? undefined : recordRedGate(needs, candidate, result, head, signal);
  }
  if (!record.contract?.reviewReasons.length && !record.review?.open.length)
    return ledger.append({ kind: "review.skipped", task: id, reason: NO_REVIEW_NEEDED });
  const wanted: NewEvent[] = record.state.kind === "reviewing" ? [] : [{ kind: "review.wanted", task: id }];
  const gates = result.evidence.map(({ gate, tail }) => ({ gate, tail: tail.slice(-OUTPUT_CHARACTERS) }));
  ledger.append(...wanted, { kind: "precheck.passed", task: id, gates });
}

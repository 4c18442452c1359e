import { parallelRunsMax } from "../../gates/land/batch-size.ts";
import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { Prover } from "../../gates/proof/prover.ts";
import { needsComparing } from "../plan/blockers.ts";
import { candidatesAmong } from "../plan/candidates.ts";
import type { StepOf } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { recordMerge } from "../retry/conflicts.ts";
import { type InfrastructureErrorNeeds, reportInfrastructureError } from "../retry/infrastructure-errors.ts";
import { type RedGateNeeds, recordRedGate } from "../retry/red-gate.ts";
import type { LiveBacklog } from "../tasks/live-backlog.ts";

export interface MergeQueueNeeds extends InfrastructureErrorNeeds, RedGateNeeds {
  queue: MergeQueue;
  prover: Pick<Prover, "losesTests">;
  backlog: Pick<LiveBacklog, "refresh">;
  facts(): Facts;
}

export async function restack(needs: MergeQueueNeeds, step: StepOf<"restack">, signal: AbortSignal): Promise<void> {
  const { queue, ledger } = needs;
  const { entries } = queue.stack;
  const deadline = Date.now() + step.limitMs;
  queue.reset(step.base, step.keep);
  for (const candidate of step.candidates) {
    if (signal.aborted || entries.length >= step.length || (entries.length > step.keep && Date.now() > deadline))
      return;
    const { tip } = queue.stack;
    const admission = await queue.add(candidate, signal);
    if (signal.aborted) return;
    if (admission.kind === "stacked") await recordMerge(needs, candidate, admission, tip);
    if (admission.kind === "conflict") await recordMerge(needs, candidate, admission, step.base);
    if (admission.kind === "could-not-run") reportInfrastructureError(needs, candidate.id, admission.reason);
    if (admission.kind === "duplicate") {
      const reason = "The very same change is on the branch already";
      ledger.append({ kind: "task.held", task: candidate.id, cause: "landing", reason });
    }
  }
}

export async function gateStack(
  needs: MergeQueueNeeds,
  step: StepOf<"gate-stack">,
  signal: AbortSignal,
): Promise<void> {
  const { queue } = needs;
  const result = await queue.gate(step.entry, step.isBisection, signal);
  // Only with nothing under it is the error surely this candidate's.
  if (result.kind === "could-not-run" && queue.stack.entries[0] === step.entry)
    reportInfrastructureError(needs, step.entry.candidate.id, result.reason);
}

export async function land(
  needs: MergeQueueNeeds,
  { entry, tasks }: StepOf<"land">,
  signal: AbortSignal,
): Promise<void> {
  const { queue, ledger } = needs;
  // Source code can keep tests from running too. That is rare, so a batch is compared as a whole first.
  const uncompared = tasks.filter((id) => needsComparing(ledger.task(id)));
  const batch = { base: queue.stack.base, commit: entry.commit };
  const losesTests = uncompared.length > 0 && (await needs.prover.losesTests(batch, tasks, signal));
  if (losesTests) return ledger.appendAll(uncompared.map((task) => ({ kind: "proof.wanted", task })));
  // A line may have been removed or edited a moment ago.
  await needs.backlog.refresh();
  const records = tasks.flatMap((id) => ledger.task(id) ?? []);
  const current = new Set(candidatesAmong(records, needs.facts()).map(({ key }) => key));
  if (!signal.aborted && queue.stack.upTo(entry).every(({ candidate }) => current.has(candidate.key)))
    await queue.land(entry);
}

/** The stack is free again at once. Finding out whether the base is to blame may take a gate run. */
export async function reject(
  needs: MergeQueueNeeds,
  { entry, base }: StepOf<"reject">,
  signal: AbortSignal,
): Promise<void> {
  const { queue } = needs;
  if (entry.result?.kind !== "red") return;
  const { gate } = entry.result;
  const failures = queue.stack.entries.flatMap(({ result }) =>
    result?.kind === "red" && result.gate === gate ? result.startedAt : [],
  );
  queue.reset(base, 0);
  queue.batchSize.afterCulprit(parallelRunsMax(needs.facts().host.lanes));
  await recordRedGate(needs, entry.candidate, { ...entry.result, startedAt: Math.min(...failures) }, base, signal);
}

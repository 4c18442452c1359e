import type { Candidate } from "../../gates/land/candidate.ts";
import type { Merger } from "../../gates/land/merge/merger.ts";
import type { Gatekeeper, Red } from "../../gates/run/gatekeeper.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { FileChange, Objects } from "../../lanes/git/objects.ts";
import { applyChanges } from "../../lanes/git/tree-edits.ts";
import { attemptRef } from "../../lanes/workspace/workspace.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { hasBuilder, newRecord } from "../../ledger/records/task.ts";
import { recordBaseResult } from "../steps/gate-base.ts";
import { failureEvent } from "./failures.ts";
import { REWRITES_MAX } from "./policy.ts";

export interface RedGateNeeds {
  ledger: Ledger;
  clone: Clone;
  merger: Merger;
  objects: Objects;
  gatekeeper: Pick<Gatekeeper, "recheckBase">;
}

/** Records what follows for a candidate that is red with nothing but `base` under it. The base must have been gated. */
export async function recordRedGate(
  needs: RedGateNeeds,
  candidate: Candidate,
  red: Red,
  base: string,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, clone } = needs;
  const { id: task, work } = candidate;
  const { gate, reason, evidence, log, rewrites } = red;
  const record = ledger.task(task) ?? newRecord(task);
  const isBaseRed = () => ledger.factory.redBase?.commit === base;
  if (!hasBuilder(candidate)) {
    const more = rewrites
      ? ". Run it, and commit the result"
      : isBaseRed()
        ? ", and the branch is red without it too"
        : "";
    return ledger.append({ kind: "task.held", task, cause: "landing", reason: `${reason}${more} (log: ${log})` });
  }
  if (rewrites && record.rewrites < REWRITES_MAX) {
    const rewritten = await withRewrites(needs, candidate, base, rewrites, signal);
    await clone.objects.setRef(attemptRef(task, record.totals.runs), rewritten.commit);
    return ledger.append({
      kind: "work.rewritten",
      task,
      gate,
      files: rewrites.map(({ path }) => path),
      work: rewritten,
    });
  }
  const failure = await failureEvent(needs, task, work, { stage: "gate", topic: gate, reason, evidence, log });
  // A failure that repeats the last one exactly was checked against the base then.
  const isNew = !rewrites && failure.signature !== record.sinceRetry.failures.at(-1);
  if (isNew && !isBaseRed()) {
    const onBase = await needs.gatekeeper.recheckBase(red, base, signal);
    if (signal.aborted) return;
    if (onBase) recordBaseResult(ledger, base, onBase);
    // The change is gated again once the gates can run, or on the branch's new head.
    if (onBase && !isBaseRed()) return;
  }
  ledger.append(isBaseRed() && candidate.origin === "line" ? { kind: "task.parked", task, commit: base } : failure);
}

/** The candidate's change on `base`, with what a gate made of its files. */
export async function withRewrites(
  { clone, merger }: Pick<RedGateNeeds, "clone" | "merger">,
  { work }: Candidate,
  base: string,
  rewrites: FileChange[],
  signal: AbortSignal,
): Promise<Work> {
  const { tree } = await merger.replay(work, base, signal);
  return clone.createWork(base, await applyChanges(clone.objects, tree, rewrites));
}

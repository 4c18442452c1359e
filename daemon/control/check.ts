import type { Candidate, Conflict } from "../../gates/land/candidate.ts";
import type { Merger } from "../../gates/land/merge/merger.ts";
import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Prover } from "../../gates/proof/prover.ts";
import type { Gatekeeper, GateResult } from "../../gates/run/gatekeeper.ts";
import { pointToLog } from "../../lanes/executor/prompt.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { revertFiles, snapshotCheckout } from "../../lanes/git/owner-work.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Records } from "../../ledger/reader.ts";
import { hasBuilder, newRecord } from "../../ledger/records/task.ts";
import { candidateOf } from "../plan/candidates.ts";
import type { Facts } from "../plan/world.ts";
import { REWRITES_MAX } from "../retry/policy.ts";
import { withRewrites } from "../retry/red-gate.ts";
import { taskFiles } from "../tasks/sources.ts";

export interface CheckNeeds {
  ledger: Records;
  clone: Clone;
  merger: Merger;
  trunk: Pick<Trunk, "requireHead">;
  queue: Pick<MergeQueue, "stack" | "stackOn" | "dryRun">;
  prover: Pick<Prover, "nearestTests">;
}

interface Checked {
  result: GateResult | Conflict;
  notes: string[];
  /** The candidate with any rewrites, and the commit that it was gated on. */
  candidate: Candidate;
  tip: string;
}

/**
 * Gates the commit that the merge queue would make of a change now, so that a pass is cached when it lands.
 * `passed` says what was gated, if it is green, and `log` is that of the run that was red.
 */
export async function checkCandidate(
  needs: CheckNeeds,
  candidate: Candidate,
  signal: AbortSignal,
): Promise<{ reply: Reply; log?: string; passed?: Work & { candidate: Candidate } }> {
  const { queue, trunk, ledger } = needs;
  const { entries } = queue.stack;
  const tip = entries.some(({ result }) => result?.kind === "red") ? undefined : entries.at(-1)?.commit;
  const on = (commit: string) => gateWithRewrites(needs, candidate, commit, signal);
  const onTip = tip === undefined ? undefined : await on(tip);
  // A red result may be caused by what waits in the queue, which is not for this change to fix.
  const isFinal = onTip && (onTip.result.kind === "green" || tip === trunk.requireHead());
  let checked = isFinal ? onTip : await on(trunk.requireHead());
  if (checked.result.kind === "conflict" && candidate.origin !== "owner") {
    // A builder cannot rebase while it runs, but it can still find out whether its own work passes.
    const conflict = `It conflicts with newer work in ${checked.result.files.join(", ")}; you will be resumed to resolve that. On its own base:`;
    checked = await on(candidate.work.base);
    checked.notes.unshift(conflict);
  }
  const { result, notes } = checked;
  const reply = replyFor(result, ledger);
  return {
    reply: { ...reply, text: [...notes, reply.text].join("\n") },
    log: result.kind === "red" ? result.log : undefined,
    passed:
      result.kind === "green"
        ? { candidate: checked.candidate, base: checked.tip, commit: result.gated.commit }
        : undefined,
  };
}

/** What gates rewrite in a builder's change is taken in when it lands, so the rewritten change is gated here too. */
async function gateWithRewrites(
  needs: CheckNeeds,
  candidate: Candidate,
  tip: string,
  signal: AbortSignal,
): Promise<Checked> {
  const { trunk } = needs;
  const notes: string[] = [];
  const head = tip === candidate.work.base ? tip : trunk.requireHead();
  for (let current = candidate; ; ) {
    const result = await gateNearestFirst(needs, current, { tip, head }, signal);
    if (result.kind !== "red" || !result.rewrites || !hasBuilder(candidate) || notes.length >= REWRITES_MAX)
      return { result, notes, candidate: current, tip };
    notes.push(`${result.reason}. Nightmill will take that into the change, so you need not.`);
    current = { ...current, work: await withRewrites(needs, current, tip, result.rewrites, signal) };
  }
}

async function gateNearestFirst(
  { queue, prover: { nearestTests } }: CheckNeeds,
  candidate: Candidate,
  { tip, head }: { tip: string; head: string },
  signal: AbortSignal,
): Promise<GateResult | Conflict> {
  const stacked = await queue.stackOn(candidate, tip, signal);
  if (stacked.kind === "conflict") return stacked;
  const target = { commit: stacked.commit, base: head, purpose: "dry-run" as const, members: [candidate] };
  const red = await nearestTests.findRed({ ...target, tip, task: candidate.id }, signal);
  if (red) return red;
  const result = await queue.dryRun(candidate, stacked, head, signal);
  nearestTests.lastFailures.noteGates(candidate.id, result);
  return result;
}

/** The owner's `nightmill check`: gates the checkout's working files on top of the branch. */
export async function checkCheckout(needs: CheckNeeds & { facts(): Facts }, signal: AbortSignal): Promise<Reply> {
  const { clone, trunk } = needs;
  const facts = needs.facts();
  const work = await revertFiles(clone, await snapshotCheckout(clone, trunk.requireHead()), taskFiles(facts.config));
  const record = { ...newRecord("your-checkout"), origin: "owner" as const };
  const { reply, log } = await checkCandidate(needs, candidateOf(record, work, undefined, facts), signal);
  return { ...reply, text: [reply.text, ...pointToLog(log)].join("\n") };
}

/** For `doctor`: runs `setup` and the gates on the branch as it is. A red result files no repair. */
export async function checkBase(
  { ledger, trunk, gatekeeper }: Pick<CheckNeeds, "ledger" | "trunk"> & { gatekeeper: Gatekeeper },
  signal: AbortSignal,
): Promise<Reply> {
  const head = trunk.requireHead();
  const result = await gatekeeper.gate({ commit: head, base: head, purpose: "base", members: [] }, signal);
  if (result.kind !== "red") return replyFor(result, ledger);
  return { exit: 1, text: `${result.evidence.trimEnd()}\n${result.reason} (log: ${result.log})` };
}

function replyFor(result: GateResult | Conflict, { factory }: Records): Reply {
  switch (result.kind) {
    case "green": {
      const gates = result.evidence.map(({ gate, cached }) => (cached ? `${gate} (cached)` : gate));
      return { exit: 0, text: `Passed: ${gates.join(", ")}` };
    }
    case "red": {
      const onBase =
        factory.redBase?.gate === result.gate ? "\nThis gate fails on the branch without the change too." : "";
      return { exit: 1, text: `${result.evidence.trimEnd()}\n${result.reason}${onBase}` };
    }
    case "conflict":
      return {
        exit: 1,
        text: `The change conflicts with the branch in ${result.files.join(", ")}. Rebase it, and check again.`,
      };
    case "could-not-run":
      return { exit: 1, text: `The gates could not run: ${result.reason}` };
    case "stopped":
      return { exit: 1, text: "The check was stopped." };
  }
}

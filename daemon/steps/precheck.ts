import type { Task } from "../../backlog/task.ts";
import { listSome } from "../../common/format.ts";
import { endOf } from "../../common/plain-text.ts";
import type { Candidate, Stacked } from "../../gates/land/candidate.ts";
import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { Prover } from "../../gates/proof/prover.ts";
import type { Green } from "../../gates/run/gatekeeper.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { GateOutput } from "../../ledger/events/task.ts";
import { changesTestedBehaviour, describeProof } from "../../ledger/records/evidence.ts";
import { type TaskRecord, workOf } from "../../ledger/records/task.ts";
import { candidateOf, provingChecksOf } from "../plan/candidates.ts";
import type { StepOf } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { recordMerge } from "../retry/conflicts.ts";
import { type RedGateNeeds, recordRedGate } from "../retry/red-gate.ts";
import { scrutinyOf, skipReview } from "./scrutiny.ts";

/** As much of each gate's output as a reviewer is shown. */
const OUTPUT_CHARACTERS = 2000;
const DIFF_CHARACTERS = 20_000;

export interface PrecheckNeeds extends RedGateNeeds {
  queue: Pick<MergeQueue, "dryRun" | "stackOn">;
  prover: Pick<Prover, "prove" | "recall">;
  facts(): Facts;
}

/**
 * The pre-merge check: proves a change, and gates it by itself if it needs a review, so that a red one costs none.
 */
export async function precheck(
  needs: PrecheckNeeds,
  { task, head, skipsGates }: StepOf<"precheck">,
  record: TaskRecord,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, prover } = needs;
  const { id } = task;
  const facts = needs.facts();
  const candidate = candidateOf(record, workOf(record), task, facts);
  ledger.append({ kind: "precheck.started", task: id });
  const stacked = await needs.queue.stackOn(candidate, head, signal);
  await recordMerge(needs, candidate, stacked, head);
  if (stacked.kind === "conflict" || stacked.altered) return;
  if (skipsGates) return ledger.appendAll(toReview(record, []));
  // A change that is proved already is here for its review.
  const isGatedAlone = record.contract?.isGatedAlone !== false || record.proof !== undefined;
  const green = isGatedAlone ? await gateAlone(needs, candidate, stacked, head, signal) : undefined;
  if (isGatedAlone && !green) return;

  const startedAt = Date.now();
  const toProve = { ...candidate, checks: provingChecksOf(task) };
  const known = [record.proof, prover.recall(toProve)].find((one) => one?.hasComparedGates);
  const proof =
    known ?? (await prover.prove({ candidate: toProve, base: head, commit: stacked.commit, isGatedAlone }, signal));
  const checked = { ...record, proof };
  const scrutiny = scrutinyOf(checked, task, facts.config);
  if (scrutiny !== "none" && scrutiny !== "brief" && !green) return ledger.append({ kind: "proof.wanted", task: id });
  const events: NewEvent[] =
    proof === record.proof ? [] : [{ kind: "proof.finished", task: id, ...proof, durationMs: Date.now() - startedAt }];
  if (scrutiny === "none") events.push(skipReview(id, checked));
  else if (scrutiny === "owner") events.push(await holdForProtectedEdits(needs, task, checked));
  else if (green) events.push(...toReview(record, green.evidence));
  ledger.appendAll(events);
}

function toReview({ id: task, state }: TaskRecord, evidence: GateOutput[]): NewEvent[] {
  const gates = evidence.map(({ gate, tail }) => ({ gate, tail: endOf(tail, OUTPUT_CHARACTERS) }));
  const wanted: NewEvent[] = state.kind === "reviewing" ? [] : [{ kind: "review.wanted", task }];
  return [...wanted, { kind: "precheck.passed", task, gates }];
}

/** Records what follows if the change is not green. */
async function gateAlone(
  needs: PrecheckNeeds,
  candidate: Candidate,
  stacked: Stacked,
  head: string,
  signal: AbortSignal,
): Promise<Green | undefined> {
  const { ledger } = needs;
  const wasBaseRed = ledger.factory.redBase?.commit === head;
  const result = await needs.queue.dryRun(candidate, stacked, head, signal);
  if (result.kind === "green") return result;
  if (result.kind === "could-not-run") throw new Error(result.reason);
  // If the base has turned green or moved meanwhile, it may have been the cause, and the change is gated again.
  const { redBase, head: now } = ledger.factory;
  const hasBaseChanged = wasBaseRed && (redBase?.commit !== head || now !== head);
  if (result.kind === "red" && !hasBaseChanged) await recordRedGate(needs, candidate, result, head, signal);
  return undefined;
}

/** One `approve` lands the whole change, so the owner is also told what a reviewer would have been asked. */
async function holdForProtectedEdits({ clone }: PrecheckNeeds, task: Task, record: TaskRecord): Promise<NewEvent> {
  const { contract, proof } = record;
  const edits = contract?.protectedEdits ?? [];
  const { base, commit } = workOf(record);
  const paths = edits.slice(0, 100).map(({ path }) => `:(literal)${path}`);
  const { stdout: diff } = await clone.git.run(["diff-tree", "--patch", base, commit, "--", ...paths]);
  const isCut = diff.length > DIFF_CHARACTERS || paths.length < edits.length;
  const others = [
    ...(proof && changesTestedBehaviour(proof) ? describeProof(proof) : []),
    ...(contract?.reviewReasons ?? []),
    ...(record.review?.open.map(({ claim }) => `A reviewer's blocker is open: ${claim}`) ?? []),
  ];
  const details = [
    diff.slice(0, DIFF_CHARACTERS).trimEnd(),
    isCut && `The rest of the diff: nightmill show ${task.id} --diff`,
    ...others.map((reason) => `Also: ${reason}`),
    record.summary && `The builder says: ${record.summary}`,
  ];
  const named = listSome(edits.map(({ path, reason }) => `${path} ${reason}`));
  const also = others.length > 0 ? ", and your review" : "";
  const reason = `It passes the gates, but needs a protected path${also}: ${named}`;
  return { kind: "task.held", task: task.id, cause: "approval", reason, details: details.filter(Boolean).join("\n") };
}

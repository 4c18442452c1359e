import { join } from "node:path";
import type { Task } from "../../backlog/task.ts";
import { formatLocation } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { ReviewContext, ReviewRequest } from "../../gates/review/request.ts";
import { reviewChange } from "../../gates/review/review.ts";
import { shadowReview } from "../../gates/review/shadow.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Proof } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { changesTestedBehaviour, describeProof } from "../../ledger/records/evidence.ts";
import { type TaskRecord, workOf } from "../../ledger/records/task.ts";
import type { ShadowReview } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { failureEvent } from "../retry/failures.ts";
import type { ParkingLot } from "../tasks/parking-lot.ts";
import { checkWork } from "./contract.ts";
import { reviewerLimits } from "./reviewer-limits.ts";
import { isBeyondDoubt, scrutinyOf } from "./scrutiny.ts";

/** A change that is only unproven waits no longer than this for a reviewer. */
const BRIEF_WAIT_MS = 45_000;
const FAILURE_LINES = 18;

interface ReviewerNeeds {
  ledger: Ledger;
  config: Config;
  sandbox: Sandbox;
  paths: Pick<Paths, "checkout" | "logs">;
  /** The sampled reviews that are still to be repeated. They are not worth keeping across a restart. */
  shadowReviews: ShadowReview[];
  facts(): Facts;
}

export interface ReviewNeeds extends ReviewerNeeds {
  clone: Clone;
  objects: Objects;
  parkingLot: ParkingLot;
}

/** One round of review. Anything but an approval keeps the change out of the merge queue. */
export async function review(needs: ReviewNeeds, task: Task, record: TaskRecord, signal: AbortSignal): Promise<void> {
  const { ledger, config } = needs;
  const { id } = record;
  const attempt = record.totals.attempts;
  const round = (record.review?.rounds ?? 0) + 1;
  const startedAt = Date.now();
  ledger.append({ kind: "review.started", task: id, round });
  const request = await requestFor(needs, task, record);
  const outcome = await reviewChange(request, contextFor(needs, id, attempt, signal));
  if (outcome.kind === "stopped") return;

  const finished = { kind: "review.finished" as const, task: id, round, durationMs: Date.now() - startedAt };
  if (outcome.kind === "wait" || outcome.kind === "no-verdict") {
    const noVerdict = { ...finished, verdict: "none" as const, blockers: [], improvements: 0 };
    const retryAt = outcome.kind === "wait" ? outcome.until : undefined;
    const isOptional = request.isBrief && !record.review?.open.length && !("isUnreviewable" in outcome);
    if (isOptional && !outcome.isForMoney && (retryAt ?? Number.POSITIVE_INFINITY) > Date.now() + BRIEF_WAIT_MS) {
      const reason = `It lands as unproven. ${outcome.reason}`;
      return ledger.append({ ...noVerdict, reason }, { kind: "review.skipped", task: id, reason });
    }
    const reason = `It needs a review (${whyReviewed(record)}). ${outcome.reason}`;
    const details = [
      record.proof && excerptOfFailure(record.proof),
      record.summary && `The builder says: ${record.summary}`,
    ]
      .filter(Boolean)
      .join("\n");
    const cause = outcome.isForMoney ? "budget" : "approval";
    const held: NewEvent[] = retryAt ? [] : [{ kind: "task.held", task: id, cause, reason, details }];
    return ledger.append({ ...noVerdict, reason, retryAt }, ...held);
  }
  const { kind: verdict, reviewer: agent, sameVendor, blockers, improvements, reading } = outcome;
  const how = { sameVendor, brief: request.isBrief, standIn: config.review.reviewers.length === 0 || undefined };
  const events: NewEvent[] = [
    { ...finished, ...how, verdict, agent, blockers, improvements: improvements.length, reading },
  ];
  if (verdict === "blocked") {
    const reason = `${agent} found a blocker: ${blockers[0]?.claim}`;
    const evidence = blockers.map((blocker) => `- ${formatLocation(blocker)}: ${blocker.claim}`).join("\n");
    events.push(await failureEvent(needs, id, workOf(record), { stage: "review", topic: "review", reason, evidence }));
  }
  ledger.appendAll(events);
  if (Math.random() < (config.review.shadow?.sample ?? 0))
    needs.shadowReviews.push({ request, verdict: outcome, attempt });
  // A blocked change will be rewritten, and its improvements may then be about code that never lands.
  if (verdict === "blocked") return;
  for (const improvement of improvements) {
    const text = `${improvement.claim} (${formatLocation(improvement)})`;
    await needs.parkingLot.park(id, { text, origin: `the review of ${id}` });
  }
}

/** Runners print the details of a failure after its name, or else at their end. */
function excerptOfFailure({ output = "", broken: [first = ""] }: Proof): string {
  const lines = output.split("\n").filter((line) => line.trim());
  const name = first.split(" > ").at(-1) ?? "";
  const last = Math.max(0, lines.length - FAILURE_LINES);
  const at = lines.findLastIndex((line, index) => index > 0 && line.includes(name));
  const from = at < 0 ? last : Math.min(at, last);
  return lines.slice(from, from + FAILURE_LINES).join("\n");
}

function whyReviewed({ proof, contract, review }: TaskRecord): string {
  const [fromProof] = proof ? describeProof(proof) : [];
  const otherwise = contract?.reviewReasons[0] ?? (review?.open.length ? "a blocker is open" : fromProof);
  return ((changesTestedBehaviour(proof) ? fromProof : otherwise) ?? "").replace(/\.$/, "");
}

/** Has the reference reviewer repeat a review, to measure the first reviewer. No landing waits for it. */
export async function repeatReview(needs: ReviewerNeeds, sampled: ShadowReview, signal: AbortSignal): Promise<void> {
  const { request, verdict, attempt } = sampled;
  const task = request.task.id;
  needs.shadowReviews.splice(needs.shadowReviews.indexOf(sampled), 1);
  const second = await shadowReview(request, contextFor(needs, task, attempt, signal), verdict);
  if (second) needs.ledger.append({ kind: "review.shadowed", task, reviewer: verdict.reviewer, ...second });
}

async function requestFor(needs: ReviewNeeds, task: Task, record: TaskRecord): Promise<ReviewRequest> {
  const { objects, git } = needs.clone;
  const { state, builtBy, proof } = record;
  const work = workOf(record);
  // The ledger has only the first few reasons, as text. The contract check runs no command, so it is cheap to repeat.
  const { reviewReasons: reasons } = await checkWork(needs, task, { work, leftOut: [] }, record);
  const gateEvidence = (state.kind === "reviewing" && state.gates) || [];
  const isBrief = scrutinyOf(record, task, needs.config) === "brief" || undefined;
  return {
    ...{ objects, git, ...work, task, reasons, proof, isBrief, gateEvidence, builtBy },
    isProven: isBeyondDoubt(record, needs.config),
    earlier: record.review,
    replay: (earlier, onto) => needs.clone.replay(earlier, onto),
  };
}

function contextFor(needs: ReviewerNeeds, task: string, attempt: number, signal: AbortSignal): ReviewContext {
  const { ledger, config, sandbox, paths } = needs;
  return {
    config,
    sandbox,
    checkout: paths.checkout,
    logFolder: join(paths.logs, "tasks", task),
    attempt,
    signal,
    record: (event) => ledger.append({ ...event, task }),
    ...reviewerLimits(needs, task),
  };
}

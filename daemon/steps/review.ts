import { join } from "node:path";
import type { Task } from "../../backlog/task.ts";
import { locationOf } from "../../common/phrases.ts";
import { checkContract } from "../../gates/contract/check.ts";
import { type ReviewContext, type ReviewOutcome, type ReviewRequest, reviewChange } from "../../gates/review/review.ts";
import { shadowReview } from "../../gates/review/shadow.ts";
import type { Green } from "../../gates/run/gatekeeper.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import type { Factory } from "../factory.ts";
import { agentWait } from "../host/quota.ts";
import { fail } from "../retry/failures.ts";
import { park } from "../tasks/parking-lot.ts";

/** A reviewer that is briefly out this many times in a row is no longer waited for. */
const OUTAGES_MAX = 3;

/** One round of review. Anything but an approval keeps the change out of the queue. */
export async function review(
  factory: Factory,
  task: Task,
  record: TaskRecord,
  green: Green,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, clone, config } = factory;
  const { id, work, builtBy } = record;
  if (!work || signal.aborted) return;
  const { objects, git } = clone;
  // The ledger has the reasons only in words, and the first few; judging runs no command.
  const { reviewReasons: reasons } = await checkContract({ objects, ...work, task, config });
  const request: ReviewRequest = {
    objects,
    git,
    ...work,
    task,
    reasons,
    gateEvidence: green.evidence,
    builtBy,
    earlier: record.review,
  };
  const [round, startedAt] = [(record.review?.rounds ?? 0) + 1, Date.now()];
  ledger.append({ kind: "review.started", task: id, round });
  const outcome = await reviewChange(request, panelOf(factory, record, signal));
  if (outcome.kind === "stopped") return;

  const finished = { kind: "review.finished" as const, task: id, round, durationMs: Date.now() - startedAt };
  const why = record.reviewReasons?.[0] ?? "a blocker is open";
  if (outcome.kind === "wait" || outcome.kind === "no-verdict") {
    const retryAt = outcome.kind === "wait" ? outcome.until : undefined;
    const reason = `It needs a review (${why.replace(/\.$/, "")}). ${outcome.reason}`;
    const held: NewEvent[] = retryAt ? [] : [{ kind: "task.held", task: id, cause: "approval", reason }];
    ledger.append({ ...finished, verdict: "none", blockers: [], improvements: 0, reason, retryAt }, ...held);
    return;
  }
  const { kind: verdict, reviewer: agent, sameVendor, blockers, improvements } = outcome;
  const events: NewEvent[] = [{ ...finished, verdict, agent, sameVendor, blockers, improvements: improvements.length }];
  if (verdict === "blocked") {
    const reason = `${agent} found a blocker: ${blockers[0]?.claim}`;
    const evidence = blockers.map((blocker) => `- ${locationOf(blocker)}: ${blocker.claim}`).join("\n");
    events.push(await fail(factory, id, work, { stage: "review", topic: "review", reason, evidence }));
  }
  ledger.appendAll(events);
  // A blocked change will change, and its remarks may then be about code that never lands.
  if (verdict === "approved")
    for (const remark of improvements)
      park(factory, id, `${remark.claim} (${locationOf(remark)})`, `the review of ${id}`);
  if (Math.random() < (config.review.shadow?.sample ?? 0)) shadow(factory, record, request, outcome);
}

/** Off the landing path: nothing waits for it but the end of the night. */
function shadow(
  factory: Factory,
  record: TaskRecord,
  request: ReviewRequest,
  outcome: ReviewOutcome & { reviewer: string },
): void {
  const repeat = async () => {
    const second = await shadowReview(request, panelOf(factory, record, factory.halt.signal), outcome);
    if (second)
      factory.ledger.append({ kind: "review.shadowed", task: record.id, reviewer: outcome.reviewer, ...second });
  };
  factory.turns.shadows.add(repeat).then(() => factory.onRest(), factory.onRest);
}

function panelOf(factory: Factory, { id, attempts }: TaskRecord, signal: AbortSignal): ReviewContext {
  const { ledger, config, sandbox, paths } = factory;
  return {
    config,
    sandbox,
    checkout: paths.checkout,
    logFolder: join(paths.logs, "tasks", id),
    attempt: attempts,
    signal,
    record: (event) => ledger.append({ ...event, task: id }),
    waitFor: (agent) => {
      const wait = agentWait(agent, ledger.factory, config, Date.now());
      const outage = wait?.cause === "agent out" ? ledger.factory.outages[agent.name] : undefined;
      return (
        wait && {
          ...wait,
          needsOwner: outage !== undefined && (outage.kind !== "unavailable" || outage.strikes >= OUTAGES_MAX),
        }
      );
    },
  };
}

import { backoffMs } from "../../common/backoff.ts";
import { listSome, shortCommit } from "../../common/phrases.ts";
import type { Event } from "../events/event.ts";
import type { Work } from "../events/task.ts";
import { ENDED, FRESH_COUNTS, hasBuilder, newRecord, type TaskRecord } from "./task.ts";

type Change = Partial<TaskRecord>;

const FAILURES_PER_TIER = 2;

/** Only these move a task that has ended: a step that was in flight when the owner cancelled does not revive it. */
const FINAL_SAY = ["task.filed", "task.retried", "task.restored", "task.landed", "task.verified", "task.reverted"];

export function foldTask(record: TaskRecord, event: Event): TaskRecord {
  if (record.withdrawn && !FINAL_SAY.includes(event.kind) && event.kind !== "task.cancelled") {
    // A step that was in flight ends after the withdrawal, and a line that returns goes on from there.
    const next = foldTask({ ...record, ...record.withdrawn, withdrawn: undefined }, event);
    return {
      ...next,
      phase: record.phase,
      reason: record.reason,
      withdrawn: { phase: next.phase, reason: next.reason },
    };
  }
  const next = { ...record, ...changeOf(record, event), updatedAt: event.at };
  if ("title" in event) next.title = event.title;
  if (["checking", "ready", "building"].includes(next.phase)) next.isFinished = next.phase === "checking";
  if (ENDED.includes(record.phase) && !FINAL_SAY.includes(event.kind)) {
    return { ...next, phase: record.phase, reason: record.reason };
  }
  return next;
}

function changeOf(record: TaskRecord, event: Event): Change {
  switch (event.kind) {
    case "task.filed": {
      const { origin, work, reverts } = event;
      const blank = Object.fromEntries(Object.keys(record).map((key) => [key, undefined]));
      return {
        ...blank,
        ...newRecord(record.id),
        origin,
        work,
        reverts,
        ...(work && { phase: "queued", builtAt: event.at }),
      };
    }
    case "build.started": {
      const { agent, vendor, model, wording, lineTier, lane, attempt } = event;
      const session = record.builder?.agent === agent ? record.builder.session : undefined;
      const builder = { agent, vendor, model, session };
      return {
        ...started(record),
        phase: "building",
        wording,
        lineTier,
        attempts: attempt,
        turn: { lane, base: event.commit },
        builder,
      };
    }
    case "build.session":
      return { builder: record.builder && { ...record.builder, session: event.session } };
    case "build.finished":
      return afterBuilder(record, event);
    case "work.kept":
      return { turn: undefined, work: event.work ?? record.work, ...afterTurn(record, event.work) };
    case "job.requested":
      return { job: event.job, jobs: record.jobs + 1 };
    case "job.started": {
      const { wording, lineTier } = event;
      // With no job asked for, the script is the line's own, and whoever once built the line has no part in it.
      const unbuilt = !record.job && { builder: undefined, builtBy: [] };
      return {
        ...unbuilt,
        ...started(record),
        phase: "job",
        wording,
        lineTier,
        job: { ...event.job, slot: event.slot, base: event.commit, log: event.log },
      };
    }
    case "job.finished":
      return afterJob(record, event);
    case "contract.passed":
      return { phase: "checking", size: event.size, reviewReasons: event.reviewReasons, rules: event.rules };
    case "review.wanted":
      return { phase: "reviewing" };
    case "review.skipped":
      return { phase: "queued" };
    case "review.finished":
      return afterReview(record, event);
    case "task.failed":
      return afterFailure(record, event);
    case "task.faulted": {
      const faults = record.faults + Number(event.counted);
      return { faults, reason: event.reason, notBefore: event.at + backoffMs(Math.max(1, faults)) };
    }
    case "task.conflicted": {
      const reason = `It conflicts with what landed meanwhile, in ${listSome(event.files)}`;
      const feedback = { kind: "conflict" as const, reason, evidence: "" };
      return { phase: "ready", conflicts: record.conflicts + 1, reason, feedback };
    }
    case "task.parked":
      return { parkedOn: event.commit };
    case "task.reworded":
      return { phase: "ready", job: undefined, reason: "The line was reworded after it was built" };
    case "task.withdrawn":
      return { phase: "cancelled", reason: event.reason, withdrawn: { phase: record.phase, reason: record.reason } };
    case "task.restored":
      return { reason: undefined, ...record.withdrawn, withdrawn: undefined };
    case "task.held":
      return { phase: "held", hold: event.cause, reason: event.reason };
    case "task.retried":
      return afterRetry(record, event);
    case "task.approved": {
      if (record.hold !== "approval") return { proposalApproved: true };
      const review = { rounds: 0, ...record.review, open: [], approvedBy: "owner" };
      return { phase: "queued", hold: undefined, reason: undefined, review };
    }
    case "task.cancelled":
      return { phase: "cancelled", reason: event.reason, hold: undefined, withdrawn: undefined };
    case "task.landed":
    case "task.verified": {
      const spent = { feedback: undefined, reason: undefined, hold: undefined, withdrawn: undefined };
      return { ...spent, phase: event.kind === "task.landed" ? "landed" : "verified", commit: event.commit };
    }
    case "task.reverted":
      return { phase: "reverted", reason: `Reverted${event.byHand ? " by hand" : ""} in ${shortCommit(event.commit)}` };
    case "task.ticked":
      return { ticked: true };
    case "task.rated":
      return { worthIt: event.worthIt };
    case "note.parked":
      return { notes: record.notes + 1 };
    case "review.called":
      return { meteredUsd: record.meteredUsd + meteredUsd(event) };
    default:
      return {};
  }
}

export const meteredUsd = (run: { metered?: boolean; costUsd?: number }): number => (run.metered && run.costUsd) || 0;

const started = (record: TaskRecord): Change => ({
  runs: record.runs + 1,
  rules: undefined,
  job: undefined,
  reason: undefined,
  notBefore: undefined,
  parkedOn: undefined,
  review: record.review && { ...record.review, approvedBy: undefined },
});

function afterBuilder(record: TaskRecord, event: Event<"build.finished">): Change {
  const { agent, vendor, model, outcome, question } = event;
  return {
    turn: record.turn && { ...record.turn, outcome, question },
    builder: { agent, vendor, model, session: event.session ?? record.builder?.session },
    builtAt: event.at,
    lesson: event.lesson ?? record.lesson,
    meteredUsd: record.meteredUsd + meteredUsd(event),
  };
}

function afterTurn(record: TaskRecord, kept: Work | undefined): Change {
  const { outcome, question } = record.turn ?? {};
  const { session: _, ...author } = record.builder ?? { agent: "", vendor: "" };
  // An agent that was turned away before it wrote anything is no author, and may still review.
  const wrote = outcome?.kind === "finished" || (kept && ![kept.base, record.work?.commit].includes(kept.commit));
  const isNew = wrote && !record.builtBy.some(({ agent }) => agent === author.agent);
  const builtBy = isNew ? [...record.builtBy, author] : record.builtBy;
  const uncharged = { builtBy, attempts: record.charged };
  if (outcome?.kind !== "finished" || !kept) return { ...uncharged, phase: "ready", job: undefined };
  const heard = { feedback: undefined, faults: 0 };
  if (question) return { ...uncharged, ...heard, phase: "held", hold: "question", reason: question, job: undefined };
  return { ...heard, builtBy, phase: record.job ? "job" : "checking" };
}

function afterJob(record: TaskRecord, event: Event<"job.finished">): Change {
  const work = event.work ?? record.work;
  if (event.outcome === "cut-short" && record.job?.repeatable) return { job: { ...record.job, slot: undefined } };
  const reason = event.report.split("\n", 1)[0] ?? "";
  const feedback = { kind: "job" as const, reason, evidence: event.report };
  if (record.builder) return { phase: "ready", job: undefined, work, feedback };
  if (event.outcome === "passed") return { phase: "checking", job: undefined, work, builtAt: event.at };
  return { phase: "held", hold: "job", job: undefined, work, reason };
}

function afterReview(record: TaskRecord, event: Event<"review.finished">): Change {
  if (event.verdict === "none") return { notBefore: event.retryAt, reason: event.reason };
  const review = { rounds: (record.review?.rounds ?? 0) + 1, reviewer: event.agent, open: event.blockers };
  if (event.verdict === "blocked") return { review };
  return { phase: "queued", reason: undefined, review: { ...review, approvedBy: event.agent } };
}

function afterFailure(record: TaskRecord, event: Event<"task.failed">): Change {
  const { reason, evidence, signature, topic, stage } = event;
  const repeated = signature === record.lastFailure?.signature;
  const escalates = repeated || record.failuresInTier + 1 >= FAILURES_PER_TIER;
  return {
    phase: "ready",
    attempts: record.charged + 1,
    charged: record.charged + 1,
    failures: record.failures + 1,
    failuresInTier: escalates ? 0 : record.failuresInTier + 1,
    escalations: record.escalations + Number(escalates),
    reason,
    feedback: { kind: "failure", reason, evidence },
    lastFailure: { signature, topic, stage, repeated },
  };
}

function afterRetry(record: TaskRecord, event: Event<"task.retried">): Change {
  const cleared = {
    hold: undefined,
    reason: undefined,
    notBefore: undefined,
    parkedOn: undefined,
    withdrawn: undefined,
  };
  const again: Change = { ...FRESH_COUNTS, ...cleared, ownerNote: event.note ?? record.ownerNote, job: undefined };
  if (!hasBuilder(record)) return { ...again, phase: "queued" };
  if (event.fresh || record.phase === "reverted") {
    const forgotten = {
      turn: undefined,
      work: undefined,
      builder: undefined,
      feedback: undefined,
      review: undefined,
      lastFailure: undefined,
    };
    return { ...again, ...forgotten, builtBy: [], phase: "ready" };
  }
  // Finished work that nothing has found fault with is not paid for twice.
  const stands = record.isFinished && !event.note && record.hold !== "landing";
  return {
    ...again,
    rules: undefined,
    // A turn that a crash left open has its work kept first.
    phase: record.turn ? "building" : stands ? "checking" : "ready",
    review: record.review && { ...record.review, rounds: 0 },
    lastFailure: record.lastFailure && { ...record.lastFailure, signature: "", repeated: false },
  };
}

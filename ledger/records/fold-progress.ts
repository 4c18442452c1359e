import { listSome } from "../../common/format.ts";
import { taskUsd } from "../events/agent-run.ts";
import type { Event } from "../events/event.ts";
import type { Work } from "../events/task.ts";
import { changesTestedBehaviour } from "./evidence.ts";
import { foldSplit } from "./fold-split.ts";
import {
  isFullyApproved,
  NO_CLOSING_MESSAGE,
  type Progress,
  type RetryHistory,
  type TaskRecord,
  withSubject,
} from "./task.ts";
import { type ActiveState, type Building, isBuilt } from "./task-state.ts";

const CHECKING: ActiveState = { kind: "checking", isRunning: false };

/** How the events of a task's own steps move it from one active state to the next. */
export function foldProgress(record: TaskRecord, state: ActiveState, event: Event): Progress {
  const { totals, sinceRetry } = record;
  switch (event.kind) {
    case "build.started": {
      const { agent, vendor, model } = event;
      const session = record.builder?.agent === agent ? record.builder.session : undefined;
      return {
        ...afterRunStarted(record, event, event.attempt),
        state: { kind: "building", lane: event.lane, base: event.commit },
        builder: { agent, vendor, model, session },
      };
    }
    case "build.session":
      return { builder: record.builder && { ...record.builder, session: event.session } };
    case "build.finished": {
      const { agent, vendor, model, outcome, question, status, summary, subject } = event;
      return {
        state: state.kind === "building" ? { ...state, outcome, question, status } : undefined,
        ...(outcome.kind === "finished" && { summary, builderStatus: status }),
        subjects: withSubject(record, subject),
        builder: { agent, vendor, model, session: event.session ?? record.builder?.session },
        builtAt: event.at,
        lesson: event.lesson ?? record.lesson,
        sinceRetry: withSpend(sinceRetry, event),
      };
    }
    case "work.kept":
      return {
        work: event.work ?? record.work,
        leftOut: event.leftOut,
        ...(state.kind === "building" && afterBuild(record, state, event.work)),
      };
    case "work.rewritten":
      return { ...withoutPasses(record), state: CHECKING, work: event.work, rewrites: record.rewrites + 1 };
    case "conflict.resolved":
      return { resolved: event.resolved };
    case "work.resolved":
      return { ...withoutPasses(record), state: CHECKING, work: event.work };
    case "job.requested":
      return {
        state: state.kind === "building" ? { ...state, job: event.job } : undefined,
        sinceRetry: { ...sinceRetry, jobs: sinceRetry.jobs + 1 },
      };
    case "job.started":
      return {
        // No builder asked for this job, so it is the line's own script. An earlier builder is not its author.
        ...(state.kind !== "job" && { builder: undefined, builtBy: [], ...NO_CLOSING_MESSAGE }),
        ...afterRunStarted(record, event, totals.attempts),
        state: { kind: "job", job: event.job, run: { slot: event.slot, base: event.commit, log: event.log } },
      };
    case "job.finished":
      return { ...afterJob(record, state, event), leftOut: event.leftOut };
    case "contract.passed": {
      const { rules, size, paths, reviewReasons, protectedEdits, isGatedAlone } = event;
      const contract = { rules, size, paths, reviewReasons, protectedEdits, isGatedAlone };
      // An earlier approval does not cover a path that has become protected since.
      return { ...(protectedEdits && withoutPasses(record)), state: CHECKING, contract };
    }
    case "contract.warned":
      return { isWarned: true };
    case "proof.finished": {
      const { provenBy, broken, output, missing, retired, doubts, hasComparedGates } = event;
      const proof = { provenBy, broken, output, missing, retired, doubts, hasComparedGates };
      const needsFullReview = changesTestedBehaviour(proof) && !isFullyApproved(record);
      return { proof, ...(needsFullReview && { review: withoutPasses(record).review }) };
    }
    case "proof.wanted":
      return {
        state: CHECKING,
        proof: undefined,
        contract: record.contract && { ...record.contract, isGatedAlone: true },
      };
    case "precheck.started":
    case "review.started":
      return { state: withRunning(state, true) };
    case "review.wanted":
      return { state: { kind: "reviewing", isRunning: false } };
    case "precheck.passed":
      return { state: { kind: "reviewing", isRunning: false, gates: event.gates } };
    case "review.skipped":
      return { state: { kind: "queued" } };
    case "review.finished":
      return afterReview(record, event);
    case "review.called":
      return { sinceRetry: withSpend(sinceRetry, event) };
    case "task.failed": {
      const { reason, evidence, signature, topic, stage } = event;
      return {
        state: { kind: "ready", reason },
        totals: { ...totals, attempts: totals.failures + 1, failures: totals.failures + 1 },
        sinceRetry: { ...sinceRetry, failures: [...sinceRetry.failures, signature] },
        feedback: { kind: "failure", reason, evidence },
        lastFailure: { topic, stage },
      };
    }
    case "task.faulted": {
      const { reason, at } = event;
      const infrastructureErrors = sinceRetry.infrastructureErrors + Number(event.counted);
      return {
        state: state.kind === "ready" ? { ...state, reason } : withRunning(state, false),
        sinceRetry: { ...sinceRetry, infrastructureErrors, lastError: { reason, at } },
      };
    }
    case "task.conflicted": {
      const reason = `It conflicts with what landed meanwhile, in ${listSome(event.files)}`;
      return {
        state: { kind: "ready", reason },
        sinceRetry: { ...sinceRetry, conflicts: sinceRetry.conflicts + 1 },
        feedback: { kind: "conflict", reason, evidence: event.reason ?? "" },
        conflicts: event.files,
      };
    }
    case "task.parked":
      return { state: isBuilt(state) ? withRunning({ ...state, parkedOn: event.commit }, false) : undefined };
    case "task.reworded":
      return { state: { kind: "ready", reason: "The line was reworded after it was built" } };
    case "task.held": {
      const { cause, reason, details } = event;
      return { state: { kind: "held", cause, reason, details, interrupted: state } };
    }
    case "split.started":
    case "split.finished":
    case "split.written":
    case "split.approved":
    case "split.completed":
      return foldSplit(record, event);
    case "note.parked":
      return { totals: { ...totals, notes: totals.notes + 1 } };
    default:
      return {};
  }
}

const withRunning = (state: ActiveState, isRunning: boolean): ActiveState =>
  "isRunning" in state ? { ...state, isRunning } : state;

const withSpend = (history: RetryHistory, call: Event<"build.finished" | "review.called">): RetryHistory => ({
  ...history,
  meteredUsd: history.meteredUsd + taskUsd(call),
});

function afterRunStarted(
  record: TaskRecord,
  event: Event<"build.started" | "job.started">,
  attempts: number,
): Progress {
  return {
    line: { contentHash: event.wording, tier: event.lineTier },
    totals: { ...record.totals, attempts, runs: record.totals.runs + 1 },
    sinceRetry: { ...record.sinceRetry, lastError: undefined },
    rewrites: 0,
    resolved: undefined,
    ...withoutPasses(record),
  };
}

/** The work changes, so what it had passed no longer counts. */
const withoutPasses = ({ review }: TaskRecord): Progress => ({
  contract: undefined,
  proof: undefined,
  review: review && { ...review, approvedBy: undefined },
});

function afterBuild(record: TaskRecord, building: Building, saved: Work | undefined): Progress {
  const { outcome, question, job, status } = building;
  const { session: _, ...author } = record.builder ?? { agent: "", vendor: "" };
  const isFinished = outcome?.kind === "finished";
  // An agent that was turned away before it wrote anything is not an author, and may still review.
  const wrote = isFinished || (saved && ![saved.base, record.work?.commit].includes(saved.commit));
  const isNewAuthor = wrote && !record.builtBy.some(({ agent }) => agent === author.agent);
  const builtBy = isNewAuthor ? [...record.builtBy, author] : record.builtBy;
  const uncharged = { ...record.totals, attempts: record.totals.failures };
  if (!isFinished || !saved) return { builtBy, totals: uncharged, state: { kind: "ready" } };

  const finished = { builtBy, feedback: undefined, sinceRetry: { ...record.sinceRetry, infrastructureErrors: 0 } };
  if (question) {
    const held = { kind: "held", cause: "question", reason: question, details: record.summary } as const;
    return { ...finished, totals: uncharged, state: { ...held, interrupted: { kind: "ready" } } };
  }
  if (job) return { ...finished, state: { kind: "job", job } };
  if (status === "too-big") {
    const state = { kind: "ready", reason: "The builder says that it is too big for one change" } as const;
    return { ...finished, totals: uncharged, state, split: { ...record.split, isTooBig: true } };
  }
  if (status !== "partial") return { ...finished, state: CHECKING };
  const reason = "The builder says that it is only partly done";
  return {
    builtBy,
    totals: uncharged,
    state: { kind: "ready", reason },
    sinceRetry: { ...finished.sinceRetry, partials: [...record.sinceRetry.partials, saved.commit] },
    feedback: { kind: "partial", reason, evidence: record.summary ?? "" },
  };
}

function afterJob(record: TaskRecord, state: ActiveState, event: Event<"job.finished">): Progress {
  if (event.outcome === "cut-short" && state.kind === "job" && state.job.repeatable)
    return { state: { kind: "job", job: state.job } };
  const work = event.work ?? record.work;
  const reason = event.report.split("\n", 1)[0] ?? "";
  if (record.builder)
    return { state: { kind: "ready" }, work, feedback: { kind: "job", reason, evidence: event.report } };
  if (event.outcome === "passed") return { state: CHECKING, work, builtAt: event.at };
  return { state: { kind: "held", cause: "job", reason, interrupted: { kind: "ready" } }, work };
}

function afterReview(record: TaskRecord, event: Event<"review.finished">): Progress {
  if (event.verdict === "none") {
    // The branch may move during the wait, so the gates' output is dropped and they run again first.
    const postponed = event.retryAt ? { until: event.retryAt, reason: event.reason ?? "" } : undefined;
    return { state: { kind: "reviewing", isRunning: false, postponed } };
  }
  const { agent: reviewer, blockers: open, brief: isBrief, standIn: isStandIn, reading } = event;
  const review = { rounds: (record.review?.rounds ?? 0) + 1, reviewer, open, isBrief, isStandIn, reading };
  if (event.verdict === "blocked") return { review };
  return { state: { kind: "queued" }, review: { ...review, approvedBy: event.agent } };
}

import { shortCommit } from "../../common/format.ts";
import type { Event } from "../events/event.ts";
import { foldProgress } from "./fold-progress.ts";
import { splitAfterRetry } from "./fold-split.ts";
import {
  hasBuilder,
  landingOf,
  NO_RETRIES,
  NO_WORK,
  newRecord,
  type OwnerNote,
  type TaskRecord,
  withSubject,
} from "./task.ts";
import { type ActiveState, activeStateOf, type Held, isBuilt, type Landing, type TaskState } from "./task-state.ts";

type Change = Partial<TaskRecord>;

export function foldTask(before: TaskRecord, event: Event): TaskRecord {
  const record = event.kind === "task.filed" ? newRecord(before.id) : before;
  const change = foldDecision(record, event) ?? foldUnderlyingProgress(record, event);
  const names = { ...("title" in event && { title: event.title }), ...("stepOf" in event && { stepOf: event.stepOf }) };
  return { ...record, ...change, ...names, updatedAt: event.at };
}

/** The events that decide a task's fate, whatever it was doing. Nothing for any other event. */
function foldDecision(record: TaskRecord, event: Event): Change | undefined {
  const { state } = record;
  switch (event.kind) {
    case "task.filed": {
      const { origin, work, reverts } = event;
      return { origin, work, reverts, ...(work && { state: { kind: "queued" }, builtAt: event.at }) };
    }
    case "task.withdrawn":
    case "task.cancelled": {
      if ("landing" in state) return {};
      const isWithdrawn = event.kind === "task.withdrawn";
      if (state.kind === "cancelled" && isWithdrawn) return {};
      const interrupted = state.kind === "cancelled" ? state.interrupted : state;
      return { state: { kind: "cancelled", reason: event.reason, isWithdrawn, interrupted } };
    }
    case "task.restored":
      return state.kind === "cancelled" && state.isWithdrawn ? { state: state.interrupted } : {};
    case "task.corrected": {
      const { line } = record;
      return { lineId: event.lineId, line: line && { ...line, contentHash: event.wording ?? line.contentHash } };
    }
    case "task.retried":
      return afterRetry(record, event);
    case "task.approved": {
      const subjects = withSubject(record, event.subject);
      if (state.kind === "held" && state.cause === "subject") return { subjects, state: state.interrupted };
      if (state.kind !== "held" || state.cause !== "approval") return { proposalApproved: true };
      return {
        subjects,
        state: { kind: "queued" },
        review: { rounds: 0, ...record.review, open: [], approvedBy: "owner", isStandIn: undefined },
        approvedEdits: [...(record.approvedEdits ?? []), ...(record.contract?.protectedEdits ?? [])],
      };
    }
    case "subject.chosen":
      return { subjects: withSubject(record, event.subject) };
    case "task.landed":
    case "task.verified": {
      const kind = event.kind === "task.landed" ? "landed" : "verified";
      const landing = {
        ...landingOf(record),
        commit: event.commit,
        contentHash: event.wording,
        leavesTick: event.leavesTick,
        isTicked: undefined,
      };
      return { state: { kind, landing }, feedback: undefined };
    }
    case "task.reverted": {
      const ofCommit = event.isRewound
        ? "Its commit is no longer on the branch"
        : `Reverted${event.byHand ? " by hand" : ""} in ${shortCommit(event.commit)}`;
      const reason = event.step ? `Its step ${event.step} was taken off the branch` : ofCommit;
      return "landing" in state
        ? { state: { kind: "reverted", reason, landing: state.landing, isRewound: event.isRewound } }
        : {};
    }
    case "task.ticked":
      return withLanding(state, { isTicked: true });
    case "task.rated":
      return withLanding(state, { worthIt: event.worthIt });
    default:
      return undefined;
  }
}

const withLanding = (state: TaskState, change: Partial<Landing>): Change =>
  "landing" in state ? { state: { ...state, landing: { ...state.landing, ...change } } } : {};

/**
 * A step that was running when the task was held or cancelled still ends. That must not revive the task,
 * so it only moves the interrupted state, from which a retry goes on.
 */
function foldUnderlyingProgress(record: TaskRecord, event: Event): Change {
  const { state: next, ...change } = foldProgress(record, activeStateOf(record.state), event);
  return next ? { ...change, state: replaceActiveState(record.state, next) } : change;
}

function replaceActiveState(state: TaskState, next: ActiveState | Held): TaskState {
  if ("landing" in state) return state;
  const inner = state.kind === "cancelled" ? state.interrupted : state;
  const replaced = inner.kind === "held" && next.kind !== "held" ? { ...inner, interrupted: next } : next;
  return state.kind === "cancelled" ? { ...state, interrupted: replaced } : replaced;
}

function afterRetry(record: TaskRecord, event: Event<"task.retried">): Change {
  const ownerNotes = event.note ? [...(record.ownerNotes ?? []), noteOn(record.state, event.note)] : record.ownerNotes;
  const isFresh = event.fresh === true || record.state.kind === "reverted";
  const split = splitAfterRetry(record, isFresh);
  const reset = { sinceRetry: NO_RETRIES, ownerNotes, split, contract: undefined, proof: undefined };
  if (!hasBuilder(record)) return { ...reset, state: { kind: "queued" } };
  if (isFresh) return { ...reset, ...NO_WORK, state: { kind: "ready" } };
  return {
    ...reset,
    state: stateAfterRetry(record.state, event),
    review: record.review && { ...record.review, rounds: 0 },
  };
}

function noteOn(state: TaskState, text: string): OwnerNote {
  const held = state.kind === "cancelled" ? state.interrupted : state;
  if (held.kind !== "held") return { text };
  if (held.cause === "question") return { text, question: held.reason, message: held.details };
  return { text, message: held.cause === "unfinished" ? held.details : undefined };
}

function stateAfterRetry(state: TaskState, { note }: Event<"task.retried">): ActiveState {
  const interrupted = activeStateOf(state);
  // A crash left this build open, and its work is saved first.
  if (interrupted.kind === "building") return { ...interrupted, job: undefined };
  const needsBuilder = state.kind === "held" && (state.cause === "landing" || state.cause === "unfinished");
  // Finished work that nothing has objected to is not paid for twice.
  return isBuilt(interrupted) && !note && !needsBuilder ? { kind: "checking", isRunning: false } : { kind: "ready" };
}

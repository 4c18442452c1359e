import type { Event } from "../events/event.ts";
import type { SplitEvent } from "../events/split.ts";
import type { Split } from "./split.ts";
import { NO_WORK, type Progress, type TaskRecord } from "./task.ts";

export function foldSplit(record: TaskRecord, event: Event<SplitEvent["kind"]>): Progress {
  const { split, sinceRetry } = record;
  switch (event.kind) {
    case "split.started":
      return {
        state: { kind: "planning", lane: event.lane, agent: event.agent },
        line: { contentHash: event.wording, tier: event.lineTier },
        sinceRetry: { ...sinceRetry, lastError: undefined },
        split: { ...split, unwritten: undefined },
      };
    case "split.finished": {
      const { steps, refusal } = event;
      const refusals = [...(split?.refusals ?? []), ...(refusal ? [refusal] : [])];
      return {
        state: { kind: "ready", reason: refusal && `Its plan was refused: ${refusal.reason}` },
        split: { isTooBig: split?.isTooBig, ...(steps ? { unwritten: steps } : { refusals }) },
      };
    }
    // What a builder had begun on the whole line is kept for `show`, but its conversation is over.
    case "split.written":
      return {
        builder: undefined,
        split: { isWritten: true, planned: { title: record.title, contentHash: record.line?.contentHash } },
      };
    case "split.approved":
      return { split: { ...split, isApproved: true } };
    case "split.completed":
      return {
        ...NO_WORK,
        state: { kind: "checking", isRunning: false },
        line: { contentHash: event.wording, tier: event.lineTier },
        work: { base: event.commit, commit: event.commit },
        builtAt: event.at,
        split: { ...split, isTooBig: undefined, completed: event.steps },
      };
  }
}

/** A retry gives the planner its tries again, and has a line whose steps were deleted planned anew. */
export function splitAfterRetry({ split, state }: TaskRecord, isFresh: boolean): Split | undefined {
  if (!split) return undefined;
  const { isApproved, isTooBig, unwritten, completed, planned } = split;
  if (isFresh) return { isApproved, planned };
  const cannotBeSplit = state.kind === "held" && state.cause === "unfinished";
  return { isApproved, planned, unwritten, completed, isTooBig: isTooBig && !cannotBeSplit };
}

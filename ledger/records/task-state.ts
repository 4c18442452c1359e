import type { AgentOutcome } from "../events/agent-run.ts";
import type { BuilderStatus, GateOutput, HoldCause, JobCommand } from "../events/task.ts";

/** It waits for a lane. `reason` says why it was sent back, if it was. */
export interface Ready {
  kind: "ready";
  reason?: string;
}

/** A planner is splitting it, and holds a lane. */
export interface Planning {
  kind: "planning";
  lane: number;
  agent: string;
}

/** It holds a lane until its work is saved, which may be after a crash. */
export interface Building {
  kind: "building";
  lane: number;
  base: string;
  /** Set once the builder has exited. */
  outcome?: AgentOutcome;
  question?: string;
  status?: BuilderStatus;
  /** A job that the builder has asked for. It runs after the builder exits. */
  job?: JobCommand;
}

export interface InJob {
  kind: "job";
  job: JobCommand;
  /** Absent while the job waits for a slot. */
  run?: { slot: number; base: string; log: string };
}

/** The states of finished work on its way to the branch. */
interface Built {
  /** The red base commit on which its gates failed. It waits for another base, and is charged nothing. */
  parkedOn?: string;
}

/** The contract is checked, and then the gates run on the change alone if it needs a pre-merge check. */
export interface Checking extends Built {
  kind: "checking";
  isRunning: boolean;
}

export interface Reviewing extends Built {
  kind: "reviewing";
  /** Whether a reviewer, or the pre-merge check that comes first, has started. */
  isRunning: boolean;
  /** What the gates printed, for the reviewers. Absent when the pre-merge check has to run again. */
  gates?: GateOutput[];
  /** No reviewer could be called, and one will be free at `until`. */
  postponed?: { until: number; reason: string };
}

export interface Queued extends Built {
  kind: "queued";
}

export type ActiveState = Ready | Planning | Building | InJob | Checking | Reviewing | Queued;

/** It needs the owner. `interrupted` is where a retry can pick it up. */
export interface Held {
  kind: "held";
  cause: HoldCause;
  reason: string;
  /** What the owner needs in order to decide: the builder's message, the failing tests, or the protected part of the diff. */
  details?: string;
  interrupted: ActiveState;
}

export interface Cancelled {
  kind: "cancelled";
  reason: string;
  /** Nobody cancelled it: its line has gone, and it resumes by itself if the line returns. */
  isWithdrawn: boolean;
  interrupted: ActiveState | Held;
}

export interface Landing {
  commit: string;
  /** The content hash of its line, for a landing that was learned from the commit. */
  contentHash?: string;
  /** Its box may have been left to be ticked in the checkout. */
  leavesTick?: boolean;
  /** Its box was ticked in the checkout, which happens once. */
  isTicked?: boolean;
  worthIt?: boolean;
}

/** `verified` means that nothing had to change. */
export interface Landed {
  kind: "landed" | "verified";
  landing: Landing;
}

export interface Reverted {
  kind: "reverted";
  reason: string;
  landing: Landing;
  /** No commit took it back: its own is no longer on the branch. */
  isRewound?: boolean;
}

export type TaskState = ActiveState | Held | Cancelled | Landed | Reverted;
export type StateKind = TaskState["kind"];

export const UNFINISHED: readonly StateKind[] = [
  "ready",
  "planning",
  "building",
  "job",
  "checking",
  "reviewing",
  "queued",
  "held",
];
export const ENDED: readonly StateKind[] = ["landed", "verified", "cancelled", "reverted"];

export const hasEnded = (state: string): boolean => ENDED.some((kind) => kind === state);

export const isBuilt = (state: TaskState): state is Checking | Reviewing | Queued =>
  state.kind === "checking" || state.kind === "reviewing" || state.kind === "queued";

/** Whether a worktree holds work of the task that has not been saved yet. */
export const holdsWorktree = (state: TaskState): boolean =>
  state.kind === "building" || (state.kind === "job" && state.run !== undefined);

/** What the task is doing, or was doing when it was held or cancelled. */
export function activeStateOf(state: TaskState): ActiveState {
  if ("interrupted" in state) return activeStateOf(state.interrupted);
  return "landing" in state ? { kind: "ready" } : state;
}

import type { Tier } from "../../config/tiers.ts";
import type { AgentOutcome, Session } from "../events/agent-run.ts";
import type { Author, Blocker, ChangeSize, HoldCause, JobCommand, Origin, Work } from "../events/task.ts";

export type Phase =
  | "ready"
  | "building"
  | "job"
  | "checking"
  | "reviewing"
  | "queued"
  | "held"
  | "landed"
  | "verified"
  | "cancelled"
  | "reverted";

export const ENDED: readonly Phase[] = ["landed", "verified", "cancelled", "reverted"];

/** What the builder is told when it next runs. */
export interface Feedback {
  kind: "failure" | "conflict" | "job";
  reason: string;
  evidence: string;
}

/** A task's events, folded. It is stored with each event, so that no reader replays the ledger. */
export interface TaskRecord {
  id: string;
  origin: Origin;
  title: string;
  phase: Phase;
  updatedAt: number;
  /** Of the line that the work was built for. */
  wording?: string;
  lineTier?: Tier;
  attempts: number;
  /** Failed attempts in all; those below count since the owner's last `retry`. */
  charged: number;
  failures: number;
  failuresInTier: number;
  escalations: number;
  faults: number;
  conflicts: number;
  meteredUsd: number;
  /** Runs of a builder or a job, charged or not. */
  runs: number;
  notes: number;
  jobs: number;
  builtBy: Author[];
  builder?: Author & { session?: Session };
  /** The turn in a lane, until its work is kept. */
  turn?: { lane: number; base: string; outcome?: AgentOutcome; question?: string };
  /** It has a slot once it has started. */
  job?: JobCommand & { slot?: number; base?: string; log?: string };
  work?: Work;
  /** Its builder or script has finished the work, and nothing has sent it back since. */
  isFinished?: boolean;
  builtAt?: number;
  size?: ChangeSize;
  feedback?: Feedback;
  lastFailure?: { signature: string; topic: string; stage: string; repeated: boolean };
  /** What the builder would tell the next one, written down if the task lands. */
  lesson?: string;
  ownerNote?: string;
  reviewReasons?: string[];
  /** A digest of the rules by which the present work has passed its contract. */
  rules?: string;
  review?: { rounds: number; reviewer?: string; open: Blocker[]; approvedBy?: string };
  proposalApproved?: boolean;
  notBefore?: number;
  parkedOn?: string;
  hold?: HoldCause;
  /** What to go back to if a withdrawn line returns. */
  withdrawn?: Pick<TaskRecord, "phase" | "reason">;
  reason?: string;
  /** The task that a revert takes back. */
  reverts?: string;
  commit?: string;
  ticked?: boolean;
  worthIt?: boolean;
}

export const FRESH_COUNTS = {
  failures: 0,
  failuresInTier: 0,
  escalations: 0,
  faults: 0,
  conflicts: 0,
  meteredUsd: 0,
  jobs: 0,
};

export function newRecord(id: string): TaskRecord {
  const totals = { attempts: 0, charged: 0, runs: 0, notes: 0 };
  return { id, origin: "line", title: id, phase: "ready", updatedAt: 0, builtBy: [], ...totals, ...FRESH_COUNTS };
}

/** A builder or a script made it, and it can be sent back; the rest are commits that exist already. */
export const hasBuilder = ({ origin }: Pick<TaskRecord, "origin">): boolean => origin === "line" || origin === "repair";

export const hasEnded = (state: string): boolean => ENDED.some((phase) => phase === state);

export const hasLanded = (record: TaskRecord | undefined): boolean =>
  record?.phase === "landed" || record?.phase === "verified";

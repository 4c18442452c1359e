import type { Tier } from "../../config/tiers.ts";
import type { Session } from "../events/agent-run.ts";
import type { LineName } from "../events/split.ts";
import type {
  Author,
  Blocker,
  BuilderStatus,
  ChangeSize,
  LeftOut,
  Origin,
  Proof,
  ProtectedEdit,
  Reading,
  Resolution,
  Work,
} from "../events/task.ts";
import type { Split } from "./split.ts";
import type { ActiveState, Held, Landing, TaskState } from "./task-state.ts";

/** What the builder is told when it next runs. */
export interface Feedback {
  kind: "failure" | "conflict" | "job" | "partial";
  reason: string;
  evidence: string;
}

/** What the owner wrote with a `retry`, and the builder's message that it answers, if there was one. */
export interface OwnerNote {
  text: string;
  question?: string;
  message?: string;
}

/** What the retry policy decides by. The owner's `retry` starts it anew. */
export interface RetryHistory {
  /** The signature of each failed attempt, oldest first. */
  failures: string[];
  conflicts: number;
  jobs: number;
  /** The commit that each run left which ended with `partial`, oldest first. */
  partials: string[];
  meteredUsd: number;
  /** Those that count against the task. A builder that finishes resets this. */
  infrastructureErrors: number;
  /** The latest infrastructure error, until the next run starts. */
  lastError?: { reason: string; at: number };
}

/** A task's events, folded. It is stored with each event, so that no reader replays the ledger. */
export interface TaskRecord {
  id: string;
  origin: Origin;
  title: string;
  /** For a revert, the task that it takes back. */
  reverts?: string;
  state: TaskState;
  updatedAt: number;
  /** The backlog line as it was when the last run started. */
  line?: { contentHash: string; tier: Tier };
  /** The id that its title gives, since that was corrected. */
  lineId?: string;
  proposalApproved?: boolean;
  split?: Split;
  /** For a step, the line that it was last started for. */
  stepOf?: LineName;

  /** `attempts` includes one that is in progress. `runs` counts builders and jobs, charged or not. */
  totals: { attempts: number; failures: number; runs: number; notes: number };
  sinceRetry: RetryHistory;

  /** The latest saved change, with who wrote it and what it has passed. */
  work?: Work;
  leftOut?: LeftOut[];
  /** How often gates have rewritten it. */
  rewrites: number;
  /** The files in which it last had a conflict for its builder, and those that code resolved since its last run. */
  conflicts?: string[];
  resolved?: Resolution[];
  builtAt?: number;
  builtBy: Author[];
  /** `rules` is a digest of the config that it was checked under. */
  contract?: {
    rules: string;
    size: ChangeSize;
    paths?: string[];
    reviewReasons: string[];
    protectedEdits?: ProtectedEdit[];
    isGatedAlone?: boolean;
  };
  proof?: Proof;
  review?: {
    rounds: number;
    reviewer?: string;
    open: Blocker[];
    approvedBy?: string;
    isBrief?: boolean;
    isStandIn?: boolean;
    reading?: Reading;
  };
  /** A builder has been told that the change needs a protected path. */
  isWarned?: boolean;
  /** The protected edits that the owner has approved. They stay approved while their content is the same. */
  approvedEdits?: ProtectedEdit[];

  /** What the latest builder said of its work. */
  summary?: string;
  builderStatus?: BuilderStatus;
  /** The commit subjects that builders and the owner have proposed, newest first. */
  subjects?: string[];

  /** The latest builder, and what it is told next. */
  builder?: Author & { session?: Session };
  feedback?: Feedback;
  lastFailure?: { topic: string; stage: string };
  ownerNotes?: OwnerNote[];
  /** What the builder would tell the next one. It is written down if the task lands. */
  lesson?: string;
}

/** What an event of one of the task's own steps changes. */
export type Progress = Partial<Omit<TaskRecord, "state">> & { state?: ActiveState | Held };

export const NO_RETRIES: RetryHistory = {
  failures: [],
  conflicts: 0,
  jobs: 0,
  partials: [],
  meteredUsd: 0,
  infrastructureErrors: 0,
};

export const NO_CLOSING_MESSAGE = { summary: undefined, builderStatus: undefined, subjects: undefined };

/** Forgets a change, with who wrote it and what it has passed. */
export const NO_WORK: Progress = {
  ...NO_CLOSING_MESSAGE,
  work: undefined,
  builder: undefined,
  builtBy: [],
  feedback: undefined,
  contract: undefined,
  proof: undefined,
  review: undefined,
  approvedEdits: undefined,
  conflicts: undefined,
  lastFailure: undefined,
};

const SUBJECTS_KEPT = 3;

export const withSubject = ({ subjects = [] }: TaskRecord, subject: string | undefined): string[] =>
  [...new Set([subject ?? [], subjects].flat())].slice(0, SUBJECTS_KEPT);

export function newRecord(id: string): TaskRecord {
  return {
    id,
    origin: "line",
    title: id,
    state: { kind: "ready" },
    updatedAt: 0,
    totals: { attempts: 0, failures: 0, runs: 0, notes: 0 },
    sinceRetry: NO_RETRIES,
    rewrites: 0,
    builtBy: [],
  };
}

/** A builder or a script made it, so it can be sent back. The other origins are commits that exist already. */
export const hasBuilder = ({ origin }: Pick<TaskRecord, "origin">): boolean => origin === "line" || origin === "repair";

export const hasLanded = (record: TaskRecord | undefined): boolean =>
  record?.state.kind === "landed" || record?.state.kind === "verified";

/** The short review asks only whether a change does its task, and not what it does to the tests. */
export const isFullyApproved = ({ review }: Pick<TaskRecord, "review">): boolean =>
  review?.approvedBy !== undefined && (!review.isBrief || review.approvedBy === "owner");

export const isWithdrawn = (record: TaskRecord | undefined): boolean =>
  record?.state.kind === "cancelled" && record.state.isWithdrawn;

/** The task's landing, also if it has been reverted since. */
export const landingOf = (record: TaskRecord | undefined): Landing | undefined =>
  record && "landing" in record.state ? record.state.landing : undefined;

/** The change of a task that is past building. */
export function workOf(record: TaskRecord): Work {
  if (!record.work) throw new Error(`The ledger has no saved work for ${record.id}`);
  return record.work;
}

/** Whether its box has yet to be ticked in the checkout. Any other open line of a landed task was opened by the owner. */
export const owesTick = (record: TaskRecord | undefined): boolean =>
  hasLanded(record) && landingOf(record)?.leavesTick === true && !landingOf(record)?.isTicked;

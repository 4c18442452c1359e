import type { Task } from "../../backlog/task.ts";
import { UserError } from "../../common/errors.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Git } from "../../lanes/git/git.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import type { FactoryEvent } from "../../ledger/events/factory.ts";
import type { Author, Blocker, Proof, Reading } from "../../ledger/events/task.ts";
import type { ReviewReason } from "../contract/contract.ts";

/** Everything that reviewers may see of a change. It leaves out the builder's summary and conversation on purpose. */
export interface ReviewRequest {
  objects: Objects;
  /** The repository of `objects`. */
  git: Git;
  base: string;
  commit: string;
  task: Pick<Task, "id" | "title" | "details" | "sectionText" | "scope" | "checks" | "artifacts">;
  reasons: ReviewReason[];
  /** What running the tests on both sides of the change has shown. */
  proof?: Proof;
  /** One call, on the diff alone, that asks only whether the change does its task. */
  isBrief?: boolean;
  /** Tests show that it does its task, so no reviewer has to. */
  isProven?: boolean;
  gateEvidence: { gate: string; tail: string }[];
  builtBy: Author[];
  /** The open blockers of the previous round, the reviewer that gave its verdict, and what that reviewer read. */
  earlier?: { reviewer?: string; open: Blocker[]; reading?: Reading };
  /** Without it, every round reads the whole change. */
  replay?: Clone["replay"];
}

export type ReviewCall = Extract<FactoryEvent, { kind: "review.called" }>;

export interface ReviewContext {
  config: Config;
  sandbox: Sandbox;
  checkout: string;
  logFolder: string;
  attempt: number;
  signal?: AbortSignal;
  /** Marks a shadow review in the daemon's log. */
  shadow?: boolean;
  /** Why an agent cannot be called now, given every call recorded so far. */
  waitFor(agent: Agent): { until: number; reason: string; needsOwner: boolean; isForMoney?: boolean } | undefined;
  /** What the dollar caps leave, if they bind this agent. */
  usdLeftFor?(agent: Agent): number | undefined;
  record(event: ReviewCall): void;
  /** Is told of a call that is still running, and answers whether the dollar caps leave room for more. */
  noteUsage?(soFar: ReviewCall): boolean;
}

export type Remark = Pick<Blocker, "file" | "line" | "claim">;

export interface ReviewVerdict {
  kind: "approved" | "blocked";
  reviewer: string;
  sameVendor: boolean;
  blockers: Blocker[];
  improvements: Remark[];
  /** Absent unless every finder answered, and `reviewer` was the first of them on every part. */
  reading?: Reading;
}

export type ReviewOutcome =
  | ReviewVerdict
  /** `isForMoney`: a dollar cap kept a reviewer from being asked. */
  | { kind: "wait"; until: number; reason: string; isForMoney?: true }
  /** `isUnreviewable`: a reviewer may be there, but the change cannot be shown in full. */
  | { kind: "no-verdict"; reason: string; isUnreviewable?: true; isForMoney?: true }
  | { kind: "stopped" };

/** The change cannot be shown to reviewers in full, for example because it is too large. */
export class UnreviewableError extends UserError {}

import type { Task } from "../../backlog/task.ts";
import type { Agent } from "../../config/config.ts";
import type { Tier } from "../../config/tiers.ts";
import type { Candidate } from "../../gates/land/candidate.ts";
import type { StackEntry } from "../../gates/land/stack.ts";
import type { ReviewRequest, ReviewVerdict } from "../../gates/review/request.ts";

/** A finished review that was sampled, to be repeated by the reference reviewer. */
export interface ShadowReview {
  request: ReviewRequest;
  verdict: ReviewVerdict;
  attempt: number;
}

/** Steps that belong to one task. A task has at most one at a time. */
type TaskStep =
  /** `allowanceUsd` is what the run may cost. There is none on a subscription. */
  | { kind: "build"; task: Task; head: string; lane: number; agent: Agent; tier: Tier; allowanceUsd?: number }
  /** Has a planner split the task into steps. */
  | { kind: "split"; task: Task; head: string; lane: number; agent: Agent }
  | { kind: "write-steps"; task: Task }
  | { kind: "job"; task: Task; head: string; slot: number }
  /** Saves what a crash left in a worktree. */
  | { kind: "save-work"; id: string }
  | { kind: "contract"; task: Task }
  /** With `skipsGates`, a change that needs only the short review is gated after it, in its batch. */
  | { kind: "precheck"; task: Task; head: string; skipsGates?: boolean }
  | { kind: "review"; task: Task }
  /** Sends the first entry of the stack back, because it fails by itself. */
  | { kind: "reject"; id: string; entry: StackEntry; base: string }
  | { kind: "register"; id: string; question: string; head: string };

type QueueStep =
  /** Keeps `keep` entries, and adds candidates until the stack has `length` or `limitMs` has passed. */
  | { kind: "restack"; base: string; keep: number; candidates: Candidate[]; length: number; limitMs: number }
  | { kind: "gate-stack"; entry: StackEntry; isBisection: boolean }
  | { kind: "land"; entry: StackEntry; tasks: string[] }
  | { kind: "measure-load"; durationMs: number };

type UpkeepStep =
  | { kind: "sync" }
  | { kind: "gate-base"; commit: string }
  | { kind: "audit"; commit: string }
  | { kind: "deploy"; commit: string }
  /** Marks landed tasks as done in their sources. */
  | { kind: "complete" }
  | { kind: "shadow-review"; review: ShadowReview }
  | { kind: "prune" };

export type Step = TaskStep | QueueStep | UpkeepStep;
export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

export const taskIdOf = (step: Step): string | undefined =>
  "task" in step ? step.task.id : "id" in step ? step.id : undefined;

export const holdsLane = (step: Step): step is StepOf<"build" | "split"> => "lane" in step;

/** These change the merge queue's stack, so only one of them runs at a time. */
export const changesStack = ({ kind }: Step): boolean => kind === "restack" || kind === "land";

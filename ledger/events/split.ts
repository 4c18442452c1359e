import type { Tier } from "../../config/tiers.ts";

/** One step of a plan that code has checked, with the id that it has as a task. */
export interface PlannedStep {
  id: string;
  title: string;
  details: string;
  tier: Tier;
  after: string[];
  scope: string[];
  checks: string[];
  proposed: boolean;
}

/** Why a planner's run gave no plan that can be used. */
export interface PlanRefusal {
  agent: string;
  reason: string;
  /** The plan that was refused, as JSON. Absent if the planner gave none. */
  output?: string;
}

export interface LineName {
  id: string;
  title: string;
}

export interface StartedLine {
  title: string;
  /** The content hash of the line. */
  wording: string;
  lineTier: Tier;
  stepOf?: LineName;
}

/** The planner's call itself, with its cost, is a `review.called` with the role `planner`. */
export type SplitEvent = { task: string } & (
  | (StartedLine & { kind: "split.started"; agent: string; lane: number; log: string })
  /** Frees the lane, also after a crash. It has neither field if the planner was stopped, or its agent is out. */
  | { kind: "split.finished"; steps?: PlannedStep[]; refusal?: PlanRefusal }
  | { kind: "split.written"; file: string }
  | { kind: "split.approved"; title: string }
  /** These steps have all landed, so the line's own checks run on `commit`. */
  | (StartedLine & { kind: "split.completed"; steps: string[]; commit: string })
);

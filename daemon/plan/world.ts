import type { BacklogSnapshot } from "../../backlog/snapshot.ts";
import type { Task } from "../../backlog/task.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Tier } from "../../config/tiers.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { IdleCause } from "../../ledger/events/factory.ts";
import type { Records } from "../../ledger/reader.ts";

/** All that decides where a task stands; `status` has it as well as the daemon. */
export interface Facts {
  now: number;
  config: Config;
  backlog: BacklogSnapshot;
  records: Records;
}

/** All that the planner sees. */
export interface World extends Facts {
  running: Step[];
  /** The branch's head, once it is known, and when the remote was last asked. */
  head?: string;
  askedAt: number;
  ahead?: { branch: string; commit: string };
  /** `night` takes on new work; `draining` finishes what is built; `errands` serves only the owner's commands. */
  mode: "night" | "draining" | "errands";
  /** The owner has asked for a deploy now. */
  deployAsked: boolean;
}

export interface BuildStep {
  kind: "build";
  task: Task;
  lane: number;
  agent: Agent;
  tier: Tier;
  /** What the run may cost; nothing on a subscription. */
  allowanceUsd?: number;
}

export type Step =
  | BuildStep
  | { kind: "keep-work"; id: string }
  | { kind: "job"; task: Task; slot: number }
  | { kind: "contract"; task: Task }
  | { kind: "vet"; task: Task }
  | { kind: "register"; id: string; question: string }
  | { kind: "sync" }
  | { kind: "gate-base"; commit: string }
  | { kind: "deploy"; commit: string }
  | { kind: "prune" };

export const taskIdOf = (step: Step): string | undefined =>
  "task" in step ? step.task.id : "id" in step ? step.id : undefined;

/** Why something cannot start. */
export interface Wait {
  cause: IdleCause;
  reason: string;
  /** When it ends by itself; absent if it needs the owner, or some other step to end. */
  until?: number;
  /** What the owner can do about it. */
  next?: string;
  pools?: string[];
}

export interface Plan {
  /** Decisions that need no more than being written down. */
  events: NewEvent[];
  steps: Step[];
  /** Running steps whose result no longer matters. */
  moot: Step[];
  /** Why lanes that have no builder have none. */
  idle: Pick<Wait, "cause" | "pools">;
  /** When work that waits can next go on by itself. */
  resumesAt: number;
  /** When to plan again if nothing else happens. */
  wakeAt: number;
}

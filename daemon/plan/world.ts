import type { Config } from "../../config/config.ts";
import type { StackView } from "../../gates/land/stack.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { IdleCause } from "../../ledger/events/factory.ts";
import type { Records } from "../../ledger/reader.ts";
import { type HostCapacity, hostCapacity } from "../host/capacity.ts";
import type { LoadReading } from "../host/load.ts";
import type { Backlog } from "../tasks/sources.ts";
import type { ShadowReview, Step } from "./step.ts";

/** All that decides a task's status. A command can read it as well as the daemon. */
export interface Facts<Stored extends Records = Records> {
  now: number;
  config: Config;
  backlog: Backlog;
  records: Stored;
  host: HostCapacity;
}

/** `night` takes on new work, `draining` finishes what is built, and `command` serves one command of the owner's. */
export type Mode = "night" | "draining" | "command";

/** All that the planner sees: the facts, and what only the daemon knows. */
export interface World extends Facts {
  mode: Mode;
  /** The daemon ends once nothing can go on soon. */
  endsWhenIdle: boolean;
  running: Step[];
  /** The branch's head, once it is known. */
  head?: string;
  /** When the remote was last asked for the head. */
  syncedAt: number;
  /** The default branch, if it has commits that the target branch lacks. */
  ahead?: { branch: string; commit: string };
  stack: StackView;
  batchSize: number;
  load: LoadReading;
  hasTasksToComplete: boolean;
  shadowReviews: readonly ShadowReview[];
  isDeployRequested: boolean;
}

/** Why something cannot start. */
export interface Wait {
  cause: IdleCause;
  reason: string;
  /** When it ends by itself. Absent if it needs the owner, or another step to end. */
  until?: number;
  /** What the owner can do about it. */
  next?: string;
  pools?: string[];
}

export interface Plan {
  /** Decisions that only have to be recorded. */
  events: NewEvent[];
  start: Step[];
  /** Running steps whose result no longer matters. */
  stop: Step[];
  /** Why the free lanes get no work. */
  idle: Pick<Wait, "cause" | "pools">;
  /** When work that waits can next go on by itself. */
  resumesAt: number;
  /** When to plan again if nothing else happens. */
  wakeAt: number;
}

export function factsOf<Stored extends Records>(
  config: Config,
  backlog: Backlog,
  records: Stored,
  now: number,
): Facts<Stored> {
  return { now, config, backlog, records, host: hostCapacity(config, records.factory) };
}

/** The world as a daemon that has just started would see it. */
export function worldAtStart(facts: Facts, head: string): World {
  return {
    ...facts,
    mode: "night",
    endsWhenIdle: false,
    running: [],
    head,
    syncedAt: facts.now,
    stack: { base: head, entries: [], deferred: new Map() },
    batchSize: 1,
    load: { hasRoomUntil: 0, busySamples: 0 },
    hasTasksToComplete: false,
    shadowReviews: [],
    isDeployRequested: false,
  };
}

import type { FactoryEvent } from "./factory.ts";
import type { TaskEvent } from "./task.ts";

/** The event that ends a call to a model. */
export type CallEnded = Extract<TaskEvent | FactoryEvent, { kind: "build.finished" | "review.called" }>;

export type AgentEvent =
  /** What a running call has used so far, as the event to record if the daemon is killed before the call ends. */
  | { kind: "call.progressed"; call: CallEnded }
  /** A builder failed before doing any work, and it is not yet known whether that is the task's fault or the agent's. */
  | {
      kind: "build.doubted";
      task: string;
      agent: string;
      pool: string;
      reason: string;
      /** What the task is charged if it turns out to be its own, and how long another task has to show otherwise. */
      charge?: { failure: Extract<TaskEvent, { kind: "task.failed" }>; waitMs: number };
    }
  /** It failed in the same way on these tasks, so none of them is charged, and the agent is taken out. */
  | { kind: "agent.blamed"; agent: string; reason: string; tasks: string[] };

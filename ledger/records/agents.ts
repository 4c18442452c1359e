import type { AgentEvent, CallEnded } from "../events/agent.ts";

type Doubted = Extract<AgentEvent, { kind: "build.doubted" }>;

/** A failure from before any work was done, which may be the agent's. */
export interface Doubt extends Pick<Doubted, "task" | "agent" | "pool" | "reason"> {
  at: number;
  /** The agent has finished a run that it began after this, so the same failure again is the task's own. */
  hasAgentWorked: boolean;
  /** The charge that is held back until then, or until no other task can show whose fault it is. */
  pending?: { failure: NonNullable<Doubted["charge"]>["failure"]; until: number };
}

export interface AgentRecords {
  /** The calls that have reported usage and not yet ended, by their log file. */
  openCalls: Record<string, CallEnded>;
  /** By task. */
  doubts: Record<string, Doubt>;
}

type Failure = Pick<Doubt, "task" | "reason">;

/** Whether two reasons are the same but for the tasks' names, and ids or times. */
export function isSameFailure(one: Failure, other: Failure): boolean {
  const isParticular = (word: string): boolean =>
    word === one.task || word === other.task || (word.length > 3 && /\d/.test(word));
  const general = ({ reason }: Failure): string =>
    reason.replace(/\w(?:[\w.:-]*\w)?/g, (word) => (isParticular(word) ? "" : word));
  return general(one) === general(other);
}

/** Whether the task has failed in this way before, and the agent has worked for another since. */
export function isTasksOwn({ doubts }: AgentRecords, failure: Failure & { agent: string }): boolean {
  const doubt = doubtOf({ doubts }, failure.task);
  return doubt?.agent === failure.agent && doubt.hasAgentWorked && isSameFailure(doubt, failure);
}

// A task may be called `constructor`.
export const doubtOf = ({ doubts }: Pick<AgentRecords, "doubts">, task: string): Doubt | undefined =>
  Object.hasOwn(doubts, task) ? doubts[task] : undefined;

/** What one agent run used, never a session's running total. An absent figure is unknown, not zero. */
export interface Usage {
  /** Without the cached ones. */
  inputTokens?: number;
  cachedTokens?: number;
  outputTokens?: number;
  costUsd?: number;
  /** The part of `costUsd` that went on responses which the service cut off. */
  lostUsd?: number;
  /** `costUsd` was worked out from the tokens and a price, by Nightmill or by a CLI that had to guess the price. */
  estimated?: boolean;
  /** True when the run is billed by use; false on a subscription, where `costUsd` is the list price. */
  metered?: boolean;
}

/** A conversation that a later run can continue, in any lane. */
export interface Session {
  id: string;
  /** What the adapter needs to resume: the CLI's running totals so far, a chat file. */
  carried?: Record<string, string | number>;
}

/** What a CLI says about the allowance that it draws on. */
export interface QuotaReading {
  /** `used` runs from 0 to 1; `resetsAt` is in epoch milliseconds. */
  windows: { name: string; weekly: boolean; used: number; resetsAt: number }[];
  /** The run was billed to paid extra usage. */
  overage: boolean;
}

export type AgentOutcome =
  | { kind: "finished" }
  /** The agent's own doing, a hang included: it costs an attempt. */
  | { kind: "failed"; reason: string }
  /**
   * `payable`: the service would go on, as paid extra usage. `ofModel`: the pool's other models are not affected.
   * `isBilling`: the account is empty or at its spending limit, which only the owner can mend.
   */
  | {
      kind: "out-of-quota";
      reason: string;
      resetsAt?: number;
      payable?: boolean;
      ofModel?: boolean;
      isBilling?: boolean;
    }
  /** `mayBeTask`: it may recur for this task alone. `mayNeedLogin`: a login could not be renewed. */
  | { kind: "unavailable"; reason: string; mayBeTask?: boolean; mayNeedLogin?: boolean }
  | { kind: "needs-login"; reason: string }
  /** `isRefusal`: the service refused a request, for a reason that Nightmill does not know. */
  | { kind: "misconfigured"; reason: string; mayBeTask?: boolean; isRefusal?: boolean }
  /** Nightmill itself ended the run: a stop, a cancel, a dollar cap. */
  | { kind: "stopped" };

/** How a failure's reason starts when a CLI exits with 0, but printed no final event that its adapter knows. */
export const NO_RESULT = "The agent exited without a result";

/** What a run was billed. A run on a subscription is billed nothing. */
export const meteredUsd = ({ metered, costUsd }: Usage): number => (metered && costUsd) || 0;

/** What counts towards the task's own cap. A broken stream is not the task's doing. */
export const taskUsd = (usage: Usage): number => Math.max(0, meteredUsd(usage) - (usage.lostUsd ?? 0));

import type { AgentOutcome, QuotaReading } from "../events/agent-run.ts";
import type { IdleCause, Incident, IncidentCause } from "../events/factory.ts";
import type { AgentRecords } from "./agents.ts";

export interface Pool {
  windows?: QuotaReading["windows"];
  metered?: boolean;
  /** Its last run was billed to paid extra usage. */
  overage?: boolean;
  /** The last limit that it hit. */
  limit?: { reason: string; until: number; strikes: number; payable?: boolean; isBilling?: boolean };
  /** The limits that concern only one agent's model. */
  agentLimits?: Record<string, Pool["limit"]>;
}

export interface Outage {
  kind: Extract<AgentOutcome["kind"], "unavailable" | "needs-login" | "misconfigured">;
  reason: string;
  until: number;
  strikes: number;
  /** The service refused for a reason that Nightmill does not know. */
  isRefusal?: boolean;
}

export interface Deploys {
  /** The commit to roll back to, and the `seq` of the last landing in it. */
  good?: string;
  upTo: number;
  startedAt?: number;
  running?: { commit: string; tasks: string[]; upTo: number; log: string };
  /** Why no deploy runs until the owner resumes. */
  stopped?: string;
}

export interface RedBase {
  commit: string;
  gate: string;
  reason: string;
  evidence: string;
  checkedAt: number;
  /** How often this commit has been found red. */
  strikes: number;
  hasPassedBefore: boolean;
  /** The id of the task that is to repair it. */
  repair: string;
}

/** The events that are about no single task, folded. */
export interface FactoryRecord extends AgentRecords {
  run?: { pid: number; lanes: number; startedAt: number; stoppedAt?: number };
  paused: boolean;
  /** Set outside the scheduled hours. */
  closedUntil?: number;
  idle?: { cause: IdleCause; pools: string[] };
  incidents: Partial<Record<IncidentCause, Incident & { strikes: number; retryAt: number }>>;
  /** The tasks that met an infrastructure error since a lane or the gates last worked. */
  erroredTasks: string[];
  branch?: string;
  /** The remote's default branch, which `branch` follows if it is another. */
  defaultBranch?: string;
  head?: string;
  /** The latest head that is known to pass the gates. */
  gatedHead?: string;
  headMovedAt?: number;
  redBase?: RedBase;
  /** Landings that a push from elsewhere overtook since the last one that succeeded, and how many of those were reported. */
  races: { isOn: boolean; lost: number; reported: number };
  /** The tasks whose push the server refused, each with `lastLanding` as it was then. */
  refused: Record<string, { at: number; lastLanding: number; wasAlone: boolean }>;
  /** A gate has passed on installed files or caches since the last audit. */
  hasReused: boolean;
  auditedUpTo: number;
  /** Goes up when an audit fails, which drops the gate cache and all that the worktrees keep. */
  cacheGeneration: number;
  /** The `seq` of the last landing. */
  lastLanding: number;
  gates: Record<
    string,
    {
      durationMs?: number;
      failedAt?: number;
      redAt?: number;
      flakyAt?: number;
      rewrites?: boolean;
      reportsTests?: boolean;
    }
  >;
  pools: Record<string, Pool>;
  outages: Record<string, Outage>;
  /** Metered dollars of the last 24 hours, as [the time at which they stop counting, dollars]. */
  spend: [number, number][];
  deploys: Deploys;
  prunedAt?: number;
}

export const newFactory = (): FactoryRecord => ({
  paused: false,
  incidents: {},
  erroredTasks: [],
  races: { isOn: false, lost: 0, reported: 0 },
  refused: {},
  hasReused: false,
  auditedUpTo: 0,
  cacheGeneration: 0,
  lastLanding: 0,
  gates: {},
  pools: {},
  outages: {},
  spend: [],
  openCalls: {},
  doubts: {},
  deploys: { upTo: 0 },
});

export const isAuditOwed = ({ hasReused, lastLanding, auditedUpTo }: FactoryRecord): boolean =>
  hasReused && lastLanding > auditedUpTo;

import type { AgentRun } from "./task.ts";

/** What can keep the whole factory from going on. */
export type IncidentCause = "remote" | "push" | "gates" | "machine" | "resources" | "queue-file" | "busy-branch";

export type IdleCause =
  | "no work"
  | "dependencies"
  | "merge queue"
  | "quota"
  | "budget"
  | "agent out"
  | "red base"
  | "paused"
  | "schedule"
  | "trouble";

export interface Incident {
  cause: IncidentCause;
  reason: string;
  /** What the owner can do about it. */
  next: string;
}

export type GatePurpose = "landing" | "dry-run" | "base" | "audit" | "proof";

interface GateRun {
  /** A gate's name, or `check: <command>`. */
  gate: string;
  commit: string;
  purpose: GatePurpose;
  tasks: string[];
}

export type FactoryEvent =
  | { kind: "daemon.started"; pid: number; lanes: number; sandboxed: boolean }
  /** `check`, `land`, `revert` or `deploy` with no daemon running: one starts for that command alone. */
  | { kind: "errand.started"; pid: number }
  /** Outside the hours of `schedule`, until the time given. */
  | { kind: "window.closed"; until: number }
  | { kind: "window.opened" }
  /** The time of `schedule.report` has come. */
  | { kind: "report.due" }
  | { kind: "daemon.stopped"; reason: string }
  | { kind: "config.reloaded"; lanes: number }
  | { kind: "config.refused"; reason: string }
  | { kind: "ledger.replaced"; reason: string; keptAs: string }
  | { kind: "factory.paused" }
  /** Also lets deploys go on, and tries incidents and agents again at once. */
  | { kind: "factory.resumed" }
  /** Why lanes with no builder stand idle, from now until the next such event. */
  | { kind: "lanes.idle"; cause: IdleCause; pools: string[] }
  | (Incident & { kind: "trouble.began" | "trouble.persists" })
  | { kind: "trouble.ended"; cause: IncidentCause }
  /** `from` is set when the factory pushed it, and so gated it. */
  | { kind: "head.moved"; branch: string; commit: string; from?: string; defaultBranch?: string }
  | { kind: "base.green"; commit: string }
  | { kind: "base.red"; commit: string; gate: string; reason: string; evidence: string; log: string }
  /** With `copiedFrom` it did not run here, and what it made in that worktree was copied. */
  | {
      kind: "setup.finished";
      tree: string;
      passed: boolean;
      commit: string;
      durationMs: number;
      log?: string;
      copiedFrom?: string;
    }
  /** A package manager made a conflicting lockfile again. `reason` says why the result was not used, if it was not. */
  | { kind: "lockfile.regenerated"; path: string; command: string; reason?: string; durationMs: number; log: string }
  | (GateRun & { kind: "gate.started"; log: string })
  | (GateRun & {
      kind: "gate.finished";
      /** The cache key: a digest of the tree, the gate's definition and all that surrounds it. */
      key: string;
      outcome: "passed" | "failed" | "could-not-run" | "stopped";
      reason?: string;
      durationMs: number;
      /** The part of that which `setup` took. */
      setupMs?: number;
      /** It ran on installed files or caches from earlier runs. */
      reused?: boolean;
      /** This pass is not cached by itself, because the tree has failed before or the gate wrote files. */
      provisional?: boolean;
      /** How many tests it reported by name. */
      tests?: number;
      log: string;
    })
  /** Provisional passes have been found to hold, and are cached now. */
  | { kind: "gate.confirmed"; gate: string; commit: string; key: string }
  /** `partial`: the pass may be of a tree that differs in what the gate `ignores`. */
  | (GateRun & { kind: "gate.reused"; partial?: boolean })
  /** It both failed and passed on one tree. The cause is in the base, in the change of `tasks`, or was not found. */
  | {
      kind: "gate.flaky";
      gate: string;
      commit: string;
      cause?: "base" | "change" | "unknown";
      tasks?: string[];
      key?: string;
    }
  /** The closing audit. `upTo` is the `seq` of the last landing that it covers. */
  | {
      kind: "audit.finished";
      commit: string;
      upTo: number;
      outcome: "passed" | "failed" | "could-not-run";
      reason?: string;
      durationMs: number;
      log?: string;
    }
  | { kind: "push.started"; commit: string; tasks: string[] }
  /** `refused` names the tasks in it if the server was reached, and turned the push down. */
  | { kind: "push.failed"; commit: string; reason: string; refused?: string[] }
  /** A model call that builds nothing: a reviewer's, a planner's, or one of `doctor --live`. `task` is absent for the owner's own commands. */
  | (AgentRun & {
      kind: "review.called";
      task?: string;
      role: string;
      /** Whether the answer was a valid verdict, and if so what it held. */
      answered: boolean;
      blockers?: number;
      improvements?: number;
      /** Findings that this call merged away or refuted. */
      overturned?: number;
      shadow?: boolean;
    })
  /** The result of `doctor --live`. `settings` and `version` identify the agent as it then was. */
  | {
      kind: "agent.tried";
      agent: string;
      role: "builder" | "reviewer";
      passed: boolean;
      settings: string;
      version: string;
    }
  | { kind: "review.shadowed"; task: string; agent: string; reviewer: string; agreed: boolean; blockers: number }
  /** `upTo` is the `seq` of the last landing in the batch. */
  | { kind: "deploy.started"; commit: string; tasks: string[]; upTo: number; log: string }
  | {
      kind: "deploy.finished";
      commit: string;
      tasks: string[];
      outcome: "deployed" | "failed" | "cut-short";
      reason?: string;
      rollback?: { commit: string; passed: boolean };
      durationMs?: number;
      log: string;
    }
  | { kind: "state.pruned"; logs: number; refs: number };

/** A task's own `check:` is recorded as a gate of this name. */
export const checkName = (command: string): string => `check: ${command}`;
export const isCheck = (gate: string): boolean => gate.startsWith(checkName(""));

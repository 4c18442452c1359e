import type { Agent } from "../../config/config.ts";
import type { Session, Usage } from "../../ledger/events/agent-run.ts";
import type { AgentResult } from "../agents/agent.ts";
import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import type { Reply } from "../socket/client.ts";
import type { TestResult } from "../test-results/read.ts";
import type { Rewrite, SavedWork, SetupRun, TaskRun, WorkspaceSpec } from "../workspace/workspace.ts";
import type { BuilderRequest } from "./builder-socket.ts";
import type { Briefing } from "./prompt.ts";

interface RunRequest {
  workspace: WorkspaceSpec;
  logFile: string;
  limits: ProcessSpec["limits"];
}

export interface BuildRequest extends RunRequest {
  run: TaskRun;
  agent: Agent;
  attempt: number;
  briefing: Briefing;
  /** The conversation to continue, if there is one. */
  session?: Session;
  allowanceUsd?: number;
}

export interface JobRequest extends RunRequest {
  run: TaskRun;
  command: string;
  env?: Record<string, string>;
  /** Hidden paths that this job may read. It then cannot write its worktree, so that no copy of them can land. */
  restrictedData?: string[];
}

export interface GateRequest extends RunRequest {
  command: string;
  /** Use a worktree that no earlier gate has used. The recipe's generation says when that one starts from nothing. */
  isAudit?: boolean;
  /** If it fails, find out whether it tried to reach a port of this machine that is closed to it. */
  findsMissedPorts?: boolean;
  /** Where the command writes its results by test, if it does. */
  junit?: string;
  /** It gets the processor only when other work leaves it free. */
  isBackground?: boolean;
}

export interface ToolRequest extends RunRequest {
  command: string;
}

/** `rewrites` is what the command did to files that git would track. */
export type ToolResult = ProcessResult & { rewrites: Rewrite[] };

export interface GateRunResult extends ProcessResult {
  /** What ran last: `gate`, or else `setup` or a service, which failed so that the gate never ran. */
  step: "setup" | "gate" | `service ${string}`;
  /** What the gate and `setup` did to files that git would track. */
  rewrites: Rewrite[];
  /** It read `origin/<branch>`, so its result holds only on this base. */
  readBase: boolean;
  /** Its workspace held installed files or caches from earlier runs. */
  isReused: boolean;
  missedPorts: number[];
  /** Absent if the runner does not name its tests. */
  tests?: TestResult[];
  /** If the gate failed, the part of its output that says most about why. */
  excerpt?: string;
  /** It shares the machine's loopback, and a port that it needs was taken. */
  foundPortTaken: boolean;
  log: string;
  /** Set if the run failed while the disk was nearly full. */
  diskShortage?: string;
}

/** How an executor tells the daemon of progress. The daemon records it. */
export interface RunListener {
  onSetup(setup: SetupRun): void;
  /** The workspace is ready, and the builder or job is about to start. */
  onReady?(): void;
}

/** `log` is the log behind a red answer. The executor gives the builder a copy that it can read. */
export type BuilderReply = Reply & { log?: string };

export interface BuildListener extends RunListener {
  onSession(session: Session): void;
  /** Is told what the run has used so far, and answers whether the dollar caps leave room for more. */
  onUsage(usage: Usage, model?: string): boolean;
  /** Answers the builder's `nightmill check`, `note` and `job`. */
  onRequest(request: BuilderRequest, disconnected: AbortSignal): Promise<BuilderReply>;
}

/**
 * Runs builds, jobs and gates. Requests and results are plain data, and it never writes the ledger.
 * A run rejects only for an infrastructure error.
 */
export interface Executor {
  build(request: BuildRequest, listener: BuildListener, signal: AbortSignal): Promise<AgentResult>;
  runJob(request: JobRequest, listener: RunListener, signal: AbortSignal): Promise<ProcessResult>;
  runGate(request: GateRequest, listener: RunListener, signal: AbortSignal): Promise<GateRunResult>;
  /** Runs a program, such as a package manager, for the files that it writes. */
  runTool(request: ToolRequest, signal: AbortSignal): Promise<ToolResult>;
  /** Commits what a build or job has written so far, also after a crash. Nothing if it never had a workspace. */
  saveWork(run: TaskRun): Promise<SavedWork | undefined>;
  /** Lets the run's workspace be reused. Call it once the saved work is in the ledger. */
  release(run: TaskRun): void;
}

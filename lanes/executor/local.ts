import type { Paths } from "../../config/paths.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { AgentResult } from "../agents/agent.ts";
import { build as runBuilder } from "../agents/index.ts";
import { diskShortage } from "../disk.ts";
import { succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import type { WorkspacePool } from "../workspace/pool.ts";
import type { TaskRun } from "../workspace/workspace.ts";
import { BuilderSockets } from "./builder-socket.ts";
import type {
  BuildListener,
  BuildRequest,
  Executor,
  GateRequest,
  GateRunResult,
  JobRequest,
  RunListener,
} from "./executor.ts";
import { builderPrompt, resumePrompt } from "./prompt.ts";

export interface LocalExecutorOptions {
  paths: Pick<Paths, "checkout" | "state">;
  workspaces: WorkspacePool;
  /** The folder for sockets. */
  runtimeFolder: string;
  /** The program that a builder's `nightmill` runs. */
  program: string;
}

/** Runs everything on this machine, in the sandbox. */
export class LocalExecutor implements Executor {
  readonly #paths: LocalExecutorOptions["paths"];
  readonly #workspaces: WorkspacePool;
  readonly #sockets: BuilderSockets;

  constructor({ paths, workspaces, runtimeFolder, program }: LocalExecutorOptions) {
    this.#paths = paths;
    this.#workspaces = workspaces;
    this.#sockets = new BuilderSockets(paths.state, runtimeFolder, program);
  }

  async build(request: BuildRequest, listener: BuildListener, signal: AbortSignal): Promise<AgentResult> {
    const { run, agent, attempt, session, allowanceUsd, logFile, limits } = request;
    const workspace = await this.#workspaces.acquireForTask(run, request.workspace, listener.onSetup, signal);
    listener.onReady?.();
    const briefing = { ...request.briefing, setupOutput: workspace.setupFailure?.result.tail };
    const socket = await this.#sockets.open(listener.onRequest);
    return runBuilder({
      agent,
      sandbox: workspace.sandbox,
      checkout: this.#paths.checkout,
      task: run.task,
      attempt,
      cwd: workspace.folder,
      prompt: builderPrompt(briefing),
      resume: session && { session, prompt: resumePrompt(briefing) },
      onSession: listener.onSession,
      allowanceUsd,
      logFile,
      limits,
      progress: { folder: workspace.folder, isPaused: socket.isAnswering },
      env: socket.env,
      access: socket.access,
      signal,
    }).finally(socket.close);
  }

  async runJob(request: JobRequest, listener: RunListener, signal: AbortSignal): Promise<ProcessResult> {
    const { run, restrictedData, logFile, limits } = request;
    const { folder, sandbox } = await this.#workspaces.acquireForTask(run, request.workspace, listener.onSetup, signal);
    signal.throwIfAborted();
    listener.onReady?.();
    return sandbox.run({
      argv: shellArgv(request.command),
      cwd: folder,
      env: { NIGHTMILL_TASK: run.task, ...request.env },
      access: restrictedData && { readable: [...restrictedData, folder] },
      logFile,
      limits,
      progress: { folder, cpu: true },
      signal,
    });
  }

  async runGate(request: GateRequest, listener: RunListener, signal: AbortSignal): Promise<GateRunResult> {
    const { command, logFile, limits } = request;
    return this.#workspaces.withClean("gate", request.workspace, listener.onSetup, signal, async (workspace) => {
      const { folder, sandbox, setupFailure } = workspace;
      const result =
        setupFailure?.result ?? (await sandbox.run({ argv: shellArgv(command), cwd: folder, logFile, limits, signal }));
      return {
        ...result,
        step: setupFailure ? "setup" : "gate",
        log: setupFailure?.log ?? logFile,
        diskShortage: succeeded(result.exit) ? undefined : diskShortage(this.#paths.state),
      };
    });
  }

  saveWork(run: TaskRun): Promise<Work | undefined> {
    return this.#workspaces.saveWork(run);
  }

  release(run: TaskRun): void {
    this.#workspaces.release(run);
  }
}

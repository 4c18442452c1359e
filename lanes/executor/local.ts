import type { Paths } from "../../config/paths.ts";
import type { AgentResult } from "../agents/agent.ts";
import { build as runBuilder } from "../agents/index.ts";
import { mergeAccess } from "../agents/run.ts";
import { succeeded } from "../process/exit-status.ts";
import type { ProcessResult, Sandbox } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import type { WorkspacePool } from "../workspace/pool.ts";
import type { SavedWork, TaskRun } from "../workspace/workspace.ts";
import { BuilderSockets } from "./builder-socket.ts";
import type {
  BuildListener,
  BuildRequest,
  Executor,
  GateRequest,
  GateRunResult,
  JobRequest,
  RunListener,
  ToolRequest,
  ToolResult,
} from "./executor.ts";
import { LocalGates } from "./local-gates.ts";
import { builderPrompt, pointToLog, resumePrompt } from "./prompt.ts";
import { SharedLogs } from "./shared-logs.ts";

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
  readonly #gates: LocalGates;

  constructor({ paths, workspaces, runtimeFolder, program }: LocalExecutorOptions) {
    this.#paths = paths;
    this.#workspaces = workspaces;
    this.#gates = new LocalGates(workspaces, paths);
    this.#sockets = new BuilderSockets(paths.state, runtimeFolder, program);
  }

  async build(request: BuildRequest, listener: BuildListener, signal: AbortSignal): Promise<AgentResult> {
    const { run, agent, attempt, session, allowanceUsd, logFile, limits } = request;
    const workspace = await this.#workspaces.acquireForTask(run, {
      spec: request.workspace,
      onSetup: listener.onSetup,
      signal,
    });
    listener.onReady?.();
    const logs = new SharedLogs(workspace.folder);
    await logs.open();
    const briefing = {
      ...request.briefing,
      setupOutput: workspace.setupFailure?.result.tail,
      failureLog: await logs.share(request.briefing.failureLog),
    };
    const socket = await this.#sockets.open(async (asked, disconnected) => {
      const { log, ...reply } = await listener.onRequest(asked, disconnected);
      return { ...reply, text: [reply.text, ...pointToLog(await logs.share(log))].join("\n") };
    });
    return (
      runBuilder({
        agent,
        sandbox: withOptionalServices(workspace.sandbox),
        checkout: this.#paths.checkout,
        task: run.task,
        attempt,
        cwd: workspace.folder,
        prompt: builderPrompt(briefing),
        resume: session && { session, prompt: resumePrompt(briefing) },
        onSession: listener.onSession,
        onUsage: listener.onUsage,
        allowanceUsd,
        logFile,
        limits,
        progress: { folder: workspace.folder, isPaused: socket.isAnswering },
        env: socket.env,
        access: mergeAccess(socket.access, { readable: [logs.folder] }),
        logsFolder: logs.folder,
        signal,
      })
        .finally(socket.close)
        // A folder that cannot be removed must not lose the run's result. The next run tries again.
        .finally(() => logs.close().catch(() => {}))
    );
  }

  async runJob(request: JobRequest, listener: RunListener, signal: AbortSignal): Promise<ProcessResult> {
    const { run, restrictedData, logFile, limits } = request;
    const { folder, sandbox } = await this.#workspaces.acquireForTask(run, {
      spec: request.workspace,
      onSetup: listener.onSetup,
      signal,
    });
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

  runGate(request: GateRequest, listener: RunListener, signal: AbortSignal): Promise<GateRunResult> {
    return this.#gates.run(request, listener, signal);
  }

  runTool({ command, workspace: spec, logFile, limits }: ToolRequest, signal: AbortSignal): Promise<ToolResult> {
    return this.#workspaces.withClean("tool", { spec, onSetup() {}, signal }, async ({ folder, sandbox, inspect }) => {
      const result = await sandbox.run({ argv: shellArgv(command), cwd: folder, logFile, limits, signal });
      return { ...result, rewrites: succeeded(result.exit) ? (await inspect()).rewrites : [] };
    });
  }

  saveWork(run: TaskRun): Promise<SavedWork | undefined> {
    return this.#workspaces.saveWork(run);
  }

  release(run: TaskRun): void {
    this.#workspaces.release(run);
  }
}

/** A builder runs even if a service does not start, since its own change may be what has to be fixed. */
function withOptionalServices(sandbox: Sandbox): Sandbox {
  const run: Sandbox["run"] = async (spec) => {
    const result = await sandbox.run(spec);
    return result.failedService ? sandbox.run({ ...spec, withoutServices: true }) : result;
  };
  return { ...sandbox, run };
}

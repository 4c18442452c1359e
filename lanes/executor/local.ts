import type { Paths } from "../../config/paths.ts";
import type { AgentResult } from "../agents/agent.ts";
import { build as runBuilder } from "../agents/index.ts";
import { diskShortage } from "../disk.ts";
import { findMissedPorts, SOCKET_CALLS } from "../network/missed-ports.ts";
import { foundPortTaken } from "../network/port-clash.ts";
import { SharedLoopback } from "../network/shared-loopback.ts";
import { succeeded } from "../process/exit-status.ts";
import type { ProcessResult, Sandbox } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import { runTraced } from "../process/trace.ts";
import type { CleanWorkspace, WorkspacePool } from "../workspace/pool.ts";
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
  readonly #sharedLoopback = new SharedLoopback();

  constructor({ paths, workspaces, runtimeFolder, program }: LocalExecutorOptions) {
    this.#paths = paths;
    this.#workspaces = workspaces;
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
    const briefing = { ...request.briefing, setupOutput: workspace.setupFailure?.result.tail };
    const socket = await this.#sockets.open(listener.onRequest);
    return runBuilder({
      agent,
      sandbox: withOptionalServices(workspace.sandbox),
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

  async runGate(request: GateRequest, { onSetup }: RunListener, signal: AbortSignal): Promise<GateRunResult> {
    const lease = { spec: request.workspace, onSetup, signal };
    const isShared = !(await this.#workspaces.hasPrivateLoopback());
    const attempt = (watch?: (folder: string) => () => void) =>
      this.#workspaces.withClean(request.isAudit ? "audit" : "gate", lease, async (workspace) => {
        const stopWatching = watch?.(workspace.folder);
        const findsMissedPorts = request.findsMissedPorts && !isShared;
        const result = await runGateIn(workspace, { ...request, findsMissedPorts }, signal).finally(stopWatching);
        return {
          ...result,
          foundPortTaken: isShared && foundPortTaken(result),
          diskShortage: succeeded(result.exit) ? undefined : diskShortage(this.#paths.state),
        };
      });
    if (!isShared) {
      let result = await attempt();
      while (this.#workspaces.network.claimPort(result)) result = await attempt();
      return result;
    }
    const hasServices = request.workspace.recipe.services.length > 0;
    return this.#sharedLoopback.run(request.command, { hasServices, signal }, attempt);
  }

  saveWork(run: TaskRun): Promise<SavedWork | undefined> {
    return this.#workspaces.saveWork(run);
  }

  release(run: TaskRun): void {
    this.#workspaces.release(run);
  }
}

async function runGateIn(
  workspace: CleanWorkspace,
  { command, logFile, limits, findsMissedPorts }: GateRequest,
  signal: AbortSignal,
): Promise<Omit<GateRunResult, "foundPortTaken">> {
  const { folder, sandbox, setupFailure, isReused } = workspace;
  const neverRan = { rewrites: [], readBase: false, isReused, missedPorts: [] };
  if (setupFailure) return { ...setupFailure.result, ...neverRan, step: "setup", log: setupFailure.log };
  const spec = { argv: shellArgv(command), cwd: folder, env: { CI: "true" }, logFile, limits, signal };
  const traceFile = `${folder}.trace`;
  const result = await (findsMissedPorts ? runTraced(sandbox, spec, SOCKET_CALLS, traceFile) : sandbox.run(spec));
  const { failedService } = result;
  if (failedService) return { ...result, ...neverRan, step: `service ${failedService.name}`, log: failedService.log };
  if (result.exit.kind === "stopped") return { ...result, ...neverRan, step: "gate", log: logFile };
  const missedPorts = findsMissedPorts ? await findMissedPorts(traceFile, await workspace.hostPortsFor(spec)) : [];
  // A run that failed may have left anything, and that must not hide its result.
  const inspected = await workspace.inspect().catch((error) => {
    if (succeeded(result.exit)) throw error;
    return { rewrites: [], readBase: true };
  });
  return { ...result, ...inspected, isReused, missedPorts, step: "gate", log: logFile };
}

/** A builder runs even if a service does not start, since its own change may be what has to be fixed. */
function withOptionalServices(sandbox: Sandbox): Sandbox {
  const run: Sandbox["run"] = async (spec) => {
    const result = await sandbox.run(spec);
    return result.failedService ? sandbox.run({ ...spec, withoutServices: true }) : result;
  };
  return { ...sandbox, run };
}

import type { Paths } from "../../config/paths.ts";
import { diskShortage } from "../disk.ts";
import { findMissedPorts, SOCKET_CALLS } from "../network/missed-ports.ts";
import { foundPortTaken } from "../network/port-clash.ts";
import { SharedLoopback } from "../network/shared-loopback.ts";
import { succeeded } from "../process/exit-status.ts";
import type { SandboxedSpec } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import { runTraced } from "../process/trace.ts";
import { readExcerpt, readTestResults, removeTestReport } from "../test-results/read.ts";
import type { CleanWorkspace, LeaseRequest, WorkspacePool } from "../workspace/pool.ts";
import { SetupFailure } from "../workspace/setup.ts";
import type { GateRequest, GateRunResult, RunListener } from "./executor.ts";

/** A gate may wait a long time for a server that is closed to it, and it starts its own servers early. */
const PROBE_LIMIT_MS = 300_000;

/** Runs gates on this machine, so that no server but a gate's own answers on the ports where it listens. */
export class LocalGates {
  readonly #workspaces: WorkspacePool;
  readonly #paths: Pick<Paths, "state">;
  readonly #sharedLoopback = new SharedLoopback();
  readonly #probed = new Set<string>();

  constructor(workspaces: WorkspacePool, paths: Pick<Paths, "state">) {
    this.#workspaces = workspaces;
    this.#paths = paths;
  }

  async run(request: GateRequest, { onSetup }: RunListener, signal: AbortSignal): Promise<GateRunResult> {
    const lease = { spec: request.workspace, onSetup, signal };
    const isShared = !(await this.#workspaces.hasPrivateLoopback());
    await this.#probePorts(request, lease);
    const attempt = (watch?: (folder: string) => () => void) =>
      this.#workspaces.withClean(purposeOf(request), lease, async (workspace) => {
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

  /**
   * A gate may use whatever answers on its port, and say nothing. So where a server of this machine could answer, the
   * gate is run once without it, to see where it listens. That run is on the base, since a change may break the server.
   */
  async #probePorts(request: GateRequest, lease: LeaseRequest): Promise<void> {
    const { command, workspace, logFile, limits } = request;
    const key = `${workspace.recipe.generation} ${command}`;
    if (this.#probed.has(key) || !(await this.#workspaces.mayMeetServer(command, workspace))) return;
    const onBase = { ...lease, spec: { ...workspace, commit: workspace.base } };
    const probe = {
      ...request,
      logFile: logFile.replace(/(\.log)?$/, ".ports.log"),
      limits: { totalMs: Math.min(limits.totalMs, PROBE_LIMIT_MS) },
    };
    const ports = await this.#workspaces
      .withClean(purposeOf(request), onBase, (clean) =>
        clean.findListenedPorts(specOf(probe, clean.folder, lease.signal)),
      )
      .catch((error) => {
        // The change may be the one that fixes `setup`.
        if (!(error instanceof SetupFailure)) throw error;
      });
    if (!ports || lease.signal.aborted) return;
    this.#probed.add(key);
    for (const port of ports) this.#sharedLoopback.noteListening(command, port);
  }
}

const purposeOf = ({ isAudit }: GateRequest) => (isAudit ? "audit" : "gate");

function specOf(request: GateRequest, folder: string, signal: AbortSignal): SandboxedSpec {
  const { command, logFile, limits, isBackground } = request;
  const nice = isBackground && process.platform !== "win32" ? ["/usr/bin/nice"] : [];
  return { argv: [...nice, ...shellArgv(command)], cwd: folder, env: { CI: "true" }, logFile, limits, signal };
}

async function runGateIn(
  workspace: CleanWorkspace,
  request: GateRequest,
  signal: AbortSignal,
): Promise<Omit<GateRunResult, "foundPortTaken">> {
  const { logFile, findsMissedPorts, junit } = request;
  const { folder, sandbox, setupFailure, isReused } = workspace;
  const neverRan = { rewrites: [], readBase: false, isReused, missedPorts: [] };
  if (setupFailure) return { ...setupFailure.result, ...neverRan, step: "setup", log: setupFailure.log };
  const spec = specOf(request, folder, signal);
  const traceFile = `${folder}.trace`;
  // A report that was committed, or left by an earlier run, must not pass for this run's.
  if (junit) await removeTestReport(folder, junit);
  const result = await (findsMissedPorts ? runTraced(sandbox, spec, SOCKET_CALLS, traceFile) : sandbox.run(spec));
  const { failedService } = result;
  if (failedService) return { ...result, ...neverRan, step: `service ${failedService.name}`, log: failedService.log };
  if (result.exit.kind === "stopped") return { ...result, ...neverRan, step: "gate", log: logFile };
  const missedPorts = findsMissedPorts ? await findMissedPorts(traceFile, await workspace.hostPortsFor(spec)) : [];
  const tests = await readTestResults({ folder, junit, logFile });
  const excerpt = succeeded(result.exit) ? undefined : await readExcerpt({ folder, logFile });
  if (junit) await removeTestReport(folder, junit);
  // A run that failed may have left anything, and that must not hide its result.
  const inspected = await workspace.inspect().catch((error) => {
    if (succeeded(result.exit)) throw error;
    return { rewrites: [], readBase: true };
  });
  return { ...result, ...inspected, isReused, missedPorts, tests, excerpt, step: "gate", log: logFile };
}

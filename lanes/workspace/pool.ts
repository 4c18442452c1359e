import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Paths } from "../../config/paths.ts";
import type { Clone } from "../git/clone.ts";
import { listListeners } from "../network/listeners.ts";
import { Network } from "../network/network.ts";
import type { Sandbox, SandboxedSpec } from "../process/process.ts";
import { readCopiedFiles } from "./copied-files.ts";
import { SetupFailure } from "./setup.ts";
import { SharedInstalls } from "./shared-installs.ts";
import { TaskWorktree } from "./task-worktree.ts";
import { WarmWorktree } from "./warm-worktree.ts";
import type { Rewrite, SavedWork, SetupRun, TaskRun, Workspace, WorkspaceSpec } from "./workspace.ts";
import { Worktree } from "./worktree.ts";

export interface LeaseRequest {
  spec: WorkspaceSpec;
  onSetup(setup: SetupRun): void;
  signal: AbortSignal;
}

/** A workspace that no builder can write. */
export interface CleanWorkspace extends Workspace {
  /** After a run: what it and `setup` did to the files that git would track, and whether it read `origin/<branch>`. */
  inspect(): Promise<{ rewrites: Rewrite[]; readBase: boolean }>;
  /** The ports of the machine's loopback that this command can reach. */
  hostPortsFor(spec: SandboxedSpec): Promise<number[]>;
  /** Runs the command where no dev server can answer it, to find the ports on which it listens. */
  findListenedPorts(spec: SandboxedSpec): Promise<number[]>;
}

type Purpose = "gate" | "tool" | "deploy" | "audit";

/** This machine's worktrees. They are reused, because a warm one is ready in milliseconds. */
export class WorkspacePool {
  readonly network = new Network();
  readonly #clone: Clone;
  readonly #paths: Paths;
  readonly #sandbox: () => Sandbox;
  readonly #taskWorktrees = new Map<string, TaskWorktree>();
  readonly #idle: Record<Purpose, WarmWorktree[]> = { gate: [], tool: [], deploy: [], audit: [] };
  readonly #opened = { gate: 0, tool: 0 };
  #shared?: { key: string; installs: SharedInstalls };

  /** `sandbox` is a function because a reload replaces the sandbox. */
  constructor(clone: Clone, paths: Paths, sandbox: () => Sandbox) {
    this.#clone = clone;
    this.#paths = paths;
    this.#sandbox = sandbox;
  }

  async hasPrivateLoopback(): Promise<boolean> {
    return (await this.network.findObstacle(this.#sandbox())) === undefined;
  }

  /** Whether a server of this machine may answer the command in place of its own, and the sandbox can find that out. */
  async mayMeetServer(command: string, { base, recipe }: WorkspaceSpec): Promise<boolean> {
    if (!this.#sandbox().confines || process.platform !== "linux") return false;
    const { checkout } = this.#paths;
    const rules = { ...recipe, checkout, copied: readCopiedFiles(checkout, recipe.copy).texts };
    if (this.network.listDoubtfulPorts(rules).length > 0) return true;
    if (await this.hasPrivateLoopback()) return false;
    // On a shared loopback every server can be reached, but only one whose port the project mentions can be meant.
    const ports = listListeners().flatMap(({ port }) => (recipe.ports.includes(port) ? [] : String(port)));
    if (ports.length === 0) return false;
    if ([command, ...rules.copied].some((text) => ports.some((port) => text.includes(port)))) return true;
    const search = ["grep", "-qwF", ...ports.flatMap((port) => ["-e", port]), base];
    return (await this.#clone.git.run(search, { okExitCodes: [1] })).code === 0;
  }

  /** A workspace whose contents are saved as the task's work. It stays leased, also across a crash, until `release`. */
  async acquireForTask(run: TaskRun, request: LeaseRequest): Promise<Workspace> {
    const slot = this.#slotOf(run);
    await slot.vacate();
    const workspace = await this.#prepare(slot.warm, request, "task");
    slot.leaseTo(run);
    return workspace;
  }

  saveWork(run: TaskRun): Promise<SavedWork | undefined> {
    return this.#slotOf(run).saveWorkOf(run);
  }

  release(run: TaskRun): void {
    this.#slotOf(run).release(run);
  }

  async withClean<Result>(
    purpose: Purpose,
    request: LeaseRequest,
    use: (workspace: CleanWorkspace) => Promise<Result>,
  ): Promise<Result> {
    const warm = await this.#take(purpose, request.spec);
    try {
      const workspace = await this.#prepare(warm, request, purpose);
      return await use({ ...workspace, inspect: () => warm.inspect(request.spec.recipe.branch) });
    } finally {
      this.#idle[purpose].push(warm);
    }
  }

  close(): void {
    this.network.close();
    this.#shared?.installs.close();
  }

  /** An idle worktree, if possible one in which `setup` need not run again. Otherwise the one that has been idle longest. */
  async #take(purpose: Purpose, { commit, recipe }: WorkspaceSpec): Promise<WarmWorktree> {
    const idle = this.#idle[purpose];
    for (const warm of idle.toReversed()) {
      const fits = !recipe.setup || idle.length === 1 || (await warm.isSetUpFor(commit));
      // Another run may have taken it meanwhile.
      if (!fits || !idle.includes(warm)) continue;
      idle.splice(idle.indexOf(warm), 1);
      return warm;
    }
    // There is one deploy at a time, and a service that it starts may rely on the folder's name.
    const isSingle = purpose === "deploy" || purpose === "audit";
    return idle.shift() ?? this.#open(isSingle ? purpose : `${purpose}-${++this.#opened[purpose]}`);
  }

  async #prepare(
    warm: WarmWorktree,
    { spec, onSetup, signal }: LeaseRequest,
    purpose: Purpose | "task",
  ): Promise<Omit<CleanWorkspace, "inspect">> {
    const isForTask = purpose === "task";
    const { checkout, logs } = this.#paths;
    const { folder } = warm.worktree;
    const copied = readCopiedFiles(checkout, spec.recipe.copy);
    const rules = { ...spec.recipe, checkout, copied: copied.texts };
    const sandbox = withOwnEnvironments(this.network.isolate(this.#sandbox(), rules), warm.worktree);
    const withoutServices: Sandbox = { ...sandbox, run: (step) => sandbox.run({ ...step, withoutServices: true }) };
    const context = { checkout, logs, onSetup, signal, isForTask, copiedFingerprint: copied.fingerprint };
    // The audit starts from nothing.
    const sharedInstalls =
      purpose === "audit" ? undefined : (recipe: string) => this.#installsFor(`${recipe} ${spec.recipe.generation}`);
    const prepared = await warm.prepare(spec, { ...context, sharedInstalls, sandbox: withoutServices }).then(
      (isReused) => ({ isReused }),
      (error) => {
        if (!(error instanceof SetupFailure && error.isCausedByChange)) throw error;
        return { isReused: false, setupFailure: { result: error.result, log: error.log } };
      },
    );
    // On a shared loopback a builder's services would hold the ports that its own `nightmill check` needs.
    const hasServices = !isForTask || (await this.hasPrivateLoopback());
    return {
      ...prepared,
      folder,
      sandbox: hasServices ? sandbox : withoutServices,
      hostPortsFor: (step) => this.network.hostPortsFor(this.#sandbox(), step, rules),
      findListenedPorts: (step) => this.network.findListenedPorts(this.#sandbox(), step, rules),
    };
  }

  /** Only those of the latest recipe are kept. */
  #installsFor(key: string): SharedInstalls {
    if (this.#shared?.key === key) return this.#shared.installs;
    const folder = join(this.#paths.state, "installs");
    this.#shared?.installs.close();
    // A daemon that was killed leaves its archives behind.
    if (!this.#shared) rmSync(folder, { recursive: true, force: true });
    this.#shared = { key, installs: new SharedInstalls(folder) };
    return this.#shared.installs;
  }

  #slotOf({ slot }: TaskRun): TaskWorktree {
    const known = this.#taskWorktrees.get(slot) ?? new TaskWorktree(this.#open(slot));
    this.#taskWorktrees.set(slot, known);
    return known;
  }

  #open(name: string): WarmWorktree {
    return new WarmWorktree(new Worktree(this.#clone, this.#paths.trees, name));
  }
}

/** Poetry and Pipenv would otherwise find the environment of an earlier commit, with packages that have been removed since. */
function withOwnEnvironments(sandbox: Sandbox, { environments }: Worktree): Sandbox {
  const run: Sandbox["run"] = ({ env, access, ...spec }) =>
    sandbox.run({
      ...spec,
      env: { POETRY_VIRTUALENVS_PATH: environments, WORKON_HOME: environments, ...env },
      access: { ...access, writable: [...(access?.writable ?? []), environments] },
    });
  return { ...sandbox, run };
}

import type { Paths } from "../../config/paths.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Clone } from "../git/clone.ts";
import type { Sandbox } from "../process/process.ts";
import { affectsSetup, installDependencies, reusablePatterns, SetupFailure } from "./setup.ts";
import { TaskWorktree } from "./task-worktree.ts";
import type { SetupRun, TaskRun, Workspace, WorkspaceSpec } from "./workspace.ts";
import { Worktree } from "./worktree.ts";

type OnSetup = (setup: SetupRun) => void;

/** This machine's worktrees. They are reused, because a warm one is ready in milliseconds. */
export class WorkspacePool {
  readonly #clone: Clone;
  readonly #paths: Paths;
  readonly #sandbox: () => Sandbox;
  readonly #taskWorktrees = new Map<string, TaskWorktree>();
  readonly #cleanWorktrees = {
    gate: { idle: [] as Worktree[], count: 0 },
    deploy: { idle: [] as Worktree[], count: 0 },
  };

  /** `sandbox` is a function because a reload replaces the sandbox. */
  constructor(clone: Clone, paths: Paths, sandbox: () => Sandbox) {
    this.#clone = clone;
    this.#paths = paths;
    this.#sandbox = sandbox;
  }

  /** A workspace whose contents are saved as the task's work. It stays leased, also across a crash, until `release`. */
  async acquireForTask(run: TaskRun, spec: WorkspaceSpec, onSetup: OnSetup, signal: AbortSignal): Promise<Workspace> {
    const slot = this.#slotOf(run);
    await slot.checkOut(spec);
    const workspace = await this.#install(slot.worktree, spec, onSetup, signal);
    slot.leaseTo(run);
    return workspace;
  }

  saveWork(run: TaskRun): Promise<Work | undefined> {
    return this.#slotOf(run).saveWorkOf(run);
  }

  release(run: TaskRun): void {
    this.#slotOf(run).release(run);
  }

  /** Leases a workspace that no builder can write, with nothing left of what ran there before. */
  async withClean<Result>(
    purpose: "gate" | "deploy",
    spec: WorkspaceSpec,
    onSetup: OnSetup,
    signal: AbortSignal,
    use: (workspace: Workspace) => Promise<Result>,
  ): Promise<Result> {
    const pool = this.#cleanWorktrees[purpose];
    // There is one deploy at a time, and a service that it starts may rely on the folder's name.
    const worktree =
      pool.idle.pop() ?? this.#newWorktree(purpose === "deploy" ? purpose : `${purpose}-${++pool.count}`);
    try {
      await worktree.checkOut(spec.commit);
      await worktree.clean(reusablePatterns(worktree, spec.recipe));
      worktree.resetGitFolder(spec.commit);
      return await use(await this.#install(worktree, spec, onSetup, signal));
    } finally {
      pool.idle.push(worktree);
    }
  }

  async #install(worktree: Worktree, spec: WorkspaceSpec, onSetup: OnSetup, signal: AbortSignal): Promise<Workspace> {
    const workspace = { folder: worktree.folder, sandbox: this.#sandbox() };
    try {
      await installDependencies(worktree, spec, { paths: this.#paths, sandbox: workspace.sandbox, onSetup, signal });
      return workspace;
    } catch (error) {
      const { recipe, base, commit } = spec;
      if (error instanceof SetupFailure && (await affectsSetup(this.#clone.objects, recipe.setup, base, commit)))
        return { ...workspace, setupFailure: { result: error.result, log: error.log } };
      throw error;
    }
  }

  #slotOf({ slot }: TaskRun): TaskWorktree {
    const known = this.#taskWorktrees.get(slot) ?? new TaskWorktree(this.#newWorktree(slot));
    this.#taskWorktrees.set(slot, known);
    return known;
  }

  #newWorktree(name: string): Worktree {
    return new Worktree(this.#clone, this.#paths.trees, name);
  }
}

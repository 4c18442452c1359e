import { existsSync } from "node:fs";
import PQueue from "p-queue";
import { log } from "../../common/log.ts";
import type { Work } from "../../ledger/events/task.ts";
import { affectsSetup, setupCommandOf } from "./setup.ts";
import { attemptRef, type TaskRun, type WorkspaceSpec } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

/** The worktree of a lane or a job slot. What one run leaves in it is saved before the next run gets it. */
export class TaskWorktree {
  readonly worktree: Worktree;
  /** A builder's `check` and the end of its run can both ask for a snapshot. */
  readonly #snapshots = new PQueue({ concurrency: 1 });
  /** What the worktree held at its last snapshot. A lease ends with one, and nobody writes there between leases. */
  #lastSaved?: string;

  constructor(worktree: Worktree) {
    this.worktree = worktree;
  }

  /** HEAD is `base`, and the difference to `commit` appears as uncommitted changes. */
  async checkOut({ base, commit }: WorkspaceSpec): Promise<void> {
    const { worktree } = this;
    await this.#save().catch((error) => {
      log.warn({ err: error, keptAs: worktree.setAside() }, "unsaved work could not be committed, and was moved aside");
    });
    worktree.lease = undefined;
    const lastSaved = this.#lastSaved;
    this.#lastSaved = undefined;
    await worktree.checkOut(base, lastSaved);
    worktree.resetGitFolder(base);
    if (commit !== base) await worktree.checkOut(commit, base);
    // A file that was ignored for the last run may not be for this one, and would become part of its change.
    if (worktree.stamp.untidy || !lastSaved || (await worktree.changesIgnores(lastSaved, commit))) {
      await worktree.clean();
      worktree.updateStamp({ untidy: false });
    }
  }

  leaseTo({ task, number, base }: TaskRun): void {
    this.worktree.lease = { task, run: number, base };
  }

  /** The work of one run, also if the worktree has been leased to another since. */
  async saveWorkOf(run: TaskRun): Promise<Work | undefined> {
    const saved = this.#isLeasedTo(run) ? await this.#save() : undefined;
    if (saved) return saved;
    const ref = await this.worktree.clone.objects.info(attemptRef(run.task, run.number));
    return ref && { base: run.base, commit: ref.oid };
  }

  release(run: TaskRun): void {
    if (this.#isLeasedTo(run)) this.worktree.lease = undefined;
  }

  /** Puts the worktree's contents under the ref of the run that has the lease. Nothing if none has. */
  #save(): Promise<Work | undefined> {
    return this.#snapshots.add(async () => {
      const { worktree } = this;
      const { lease, clone } = worktree;
      if (!lease || !existsSync(worktree.folder)) return undefined;
      this.#lastSaved = undefined;
      const work = await clone.createWork(lease.base, await worktree.snapshot(lease.base));
      await clone.objects.setRef(attemptRef(lease.task, lease.run), work.commit);
      this.#lastSaved = work.commit;
      // The builder may have installed other dependencies than `setup` did.
      const { setup } = worktree.stamp;
      if (setup && (await affectsSetup(clone.objects, setupCommandOf(setup), setup.commit, work.commit)))
        worktree.updateStamp({ setup: undefined });
      return work;
    });
  }

  #isLeasedTo({ task, number }: TaskRun): boolean {
    const { lease } = this.worktree;
    return lease?.task === task && lease.run === number;
  }
}

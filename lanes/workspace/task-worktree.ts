import { existsSync, rmSync, writeFileSync } from "node:fs";
import PQueue from "p-queue";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { findLeftOut } from "./left-out.ts";
import type { WarmWorktree } from "./warm-worktree.ts";
import { attemptRef, type SavedWork, type TaskRun } from "./workspace.ts";

/** The run that a worktree is leased to. It is stored in `<worktree>.loan`, so that it survives a crash. */
interface Lease {
  task: string;
  run: number;
  base: string;
}

/** The worktree of a lane or a job slot. What one run leaves in it is saved before the next run gets it. */
export class TaskWorktree {
  readonly warm: WarmWorktree;
  /** A builder's `check` and the end of its run can both ask for a snapshot. */
  readonly #snapshots = new PQueue({ concurrency: 1 });
  readonly #leaseFile: string;
  #lease?: Lease;

  constructor(warm: WarmWorktree) {
    this.warm = warm;
    this.#leaseFile = `${warm.worktree.folder}.loan`;
    // A kill or a full disk can leave the file empty.
    this.#lease = JSON.parse(readTextOrEmpty(this.#leaseFile) || "null") ?? undefined;
  }

  /** Ends any lease that a crash left open. The worktree is not reset until its work is under a ref, or moved aside. */
  async vacate(): Promise<void> {
    await this.#save().catch((error) => {
      log.warn(
        { err: error, keptAs: this.warm.worktree.setAside() },
        "unsaved work could not be committed, and was moved aside",
      );
    });
    this.#setLease(undefined);
  }

  leaseTo({ task, number, base }: TaskRun): void {
    this.#setLease({ task, run: number, base });
  }

  /** The work of one run, also if the worktree has been leased to another since. */
  async saveWorkOf(run: TaskRun): Promise<SavedWork | undefined> {
    const saved = this.#isLeasedTo(run) ? await this.#save() : undefined;
    if (saved) return saved;
    const ref = await this.warm.worktree.clone.objects.info(attemptRef(run.task, run.number));
    return ref && { work: { base: run.base, commit: ref.oid }, leftOut: [] };
  }

  release(run: TaskRun): void {
    if (this.#isLeasedTo(run)) this.#setLease(undefined);
  }

  /** Puts the worktree's contents under the ref of the run that has the lease. Nothing if none has. */
  #save(): Promise<SavedWork | undefined> {
    return this.#snapshots.add(async () => {
      const { clone, folder } = this.warm.worktree;
      const lease = this.#lease;
      if (!lease || !existsSync(folder)) return undefined;
      const snapshot = await this.warm.snapshot(lease.base);
      const work = await clone.createWork(lease.base, snapshot.tree);
      await clone.objects.setRef(attemptRef(lease.task, lease.run), work.commit);
      return { work, leftOut: await findLeftOut(this.warm, snapshot) };
    });
  }

  #setLease(lease: Lease | undefined): void {
    if (this.#lease) rmSync(this.#leaseFile, { force: true });
    this.#lease = undefined;
    if (lease) writeFileSync(this.#leaseFile, JSON.stringify(lease));
    this.#lease = lease;
  }

  #isLeasedTo({ task, number }: TaskRun): boolean {
    return this.#lease?.task === task && this.#lease.run === number;
  }
}

import { existsSync } from "node:fs";
import PQueue from "p-queue";
import type { Work } from "../ledger/task-events.ts";
import { changesSetup, provide, SetupFailure } from "./setup.ts";
import type { Workshop } from "./workshop.ts";
import { Worktree } from "./worktree.ts";

export interface LoanRequest {
  task: string;
  /** Counts the task's turns in a lane, and names the ref of this one. */
  run: number;
  head: string;
  /** Earlier work to carry over onto `head`. */
  work?: Work;
}

/** What changed under earlier work. */
export interface Carried {
  conflicts: string[];
  landedMeanwhile: string[];
  /** Why `setup` fails with the earlier work in place. */
  brokenSetup?: string;
}

export const ATTEMPT_REFS = "refs/nightmill/attempts";

/** A worktree that is lent to one builder or job at a time, and whose contents are kept before it is lent again. */
export class Lane {
  readonly #tree: Worktree;
  readonly #workshop: Workshop;
  /** A builder's `check` and the end of its turn can both ask for a snapshot. */
  readonly #snapshots = new PQueue({ concurrency: 1 });

  constructor(workshop: Workshop, name: string) {
    this.#tree = new Worktree(workshop.clone, workshop.places.trees, name);
    this.#workshop = workshop;
  }

  get folder(): string {
    return this.#tree.folder;
  }

  /** Earlier work appears as uncommitted changes on the new head. */
  async lend({ task, run, head, work }: LoanRequest, signal: AbortSignal): Promise<Carried> {
    const [tree, { clone }] = [this.#tree, this.#workshop];
    await this.keepWork().catch(() => tree.setAside());
    this.release();
    await tree.checkOut(head);
    if (tree.stamp.untidy) {
      await tree.clean();
      tree.restamp({ untidy: false });
    }
    tree.giveGit(head);
    const carried: Carried = { conflicts: [], landedMeanwhile: [] };
    let start = head;
    if (work && (await clone.objects.info(work.commit))) {
      const merged = await clone.replay(work, head);
      start = (await clone.workOf(head, merged.tree)).commit;
      await tree.checkOut(start);
      carried.conflicts = merged.conflicts;
      if (work.base !== head) {
        const log = ["log", "-n20", "--format=%h %s", `${work.base}..${head}`];
        carried.landedMeanwhile = (await clone.git.text(log)).split("\n").filter(Boolean);
      }
    }
    try {
      await provide(tree, start, this.#workshop, signal);
    } catch (error) {
      // A manifest that the builder broke is the builder's to mend.
      if (!(error instanceof SetupFailure && (await changesSetup(this.#workshop, head, start)))) throw error;
      carried.brokenSetup = error.result.tail;
    }
    tree.restamp({ loan: { task, run, base: head } });
    return carried;
  }

  /** Puts what the borrower has left under a ref. Nothing if the lane is not on loan, or not for that run. */
  keepWork(of?: { task: string; run: number }): Promise<Work | undefined> {
    return this.#snapshots.add(async () => {
      const [tree, { clone }] = [this.#tree, this.#workshop];
      const { loan } = tree.stamp;
      if (!loan || (of && (of.task !== loan.task || of.run !== loan.run)) || !existsSync(tree.folder)) return undefined;
      const work = await clone.workOf(loan.base, await tree.snapshot(loan.base));
      await clone.objects.setRef(`${ATTEMPT_REFS}/${loan.task}/${loan.run}`, work.commit);
      // The builder may have installed other dependencies than `setup` did.
      const { setup } = tree.stamp;
      if (setup && (await changesSetup(this.#workshop, setup.commit, work.commit))) tree.restamp({ setup: undefined });
      return work;
    });
  }

  /** Call once the kept work is in the ledger. */
  release(): void {
    if (this.#tree.stamp.loan) this.#tree.restamp({ loan: undefined });
  }
}

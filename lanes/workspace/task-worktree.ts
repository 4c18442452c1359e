import { existsSync } from "node:fs";
import PQueue from "p-queue";
import type { Work } from "../../ledger/events/task.ts";
import type { Workshop } from "../workshop.ts";
import { changesSetup, provide, SetupFailure } from "./setup.ts";
import { type Loan, Worktree } from "./worktree.ts";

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

  /** What the worktree held at its last snapshot. A loan ends with one, and nobody writes there between loans. */
  #lastKept?: string;

  constructor(workshop: Workshop, name: string) {
    this.#tree = new Worktree(workshop.clone, workshop.paths.trees, name);
    this.#workshop = workshop;
  }

  get folder(): string {
    return this.#tree.folder;
  }

  /** Earlier work appears as uncommitted changes on the new head. */
  async lend({ task, run, head, work }: LoanRequest, signal: AbortSignal): Promise<Carried> {
    const [tree, { clone }] = [this.#tree, this.#workshop];
    await this.keepWork().catch(() => tree.setAside());
    tree.loan = undefined;
    const lastKept = this.#lastKept;
    this.#lastKept = undefined;
    await tree.checkOut(head, lastKept);
    tree.giveGit(head);
    const carried: Carried = { conflicts: [], landedMeanwhile: [] };
    let start = head;
    if (work && (await clone.objects.info(work.commit))) {
      const merged = await clone.replay(work, head);
      start = (await clone.workOf(head, merged.tree)).commit;
      await tree.checkOut(start, head);
      carried.conflicts = merged.conflicts;
      if (work.base !== head) {
        const log = ["log", "-n20", "--format=%h %s", `${work.base}..${head}`];
        carried.landedMeanwhile = (await clone.git.text(log)).split("\n").filter(Boolean);
      }
    }
    // What was ignored for the last borrower may not be for this one, and would become part of its change.
    if (tree.stamp.untidy || !lastKept || (await tree.changesIgnores(lastKept, start))) {
      await tree.clean();
      tree.restamp({ untidy: false });
    }
    try {
      await provide(tree, start, this.#workshop, signal);
    } catch (error) {
      // A manifest that the builder broke is the builder's to mend.
      if (!(error instanceof SetupFailure && (await changesSetup(this.#workshop, head, start)))) throw error;
      carried.brokenSetup = error.result.tail;
    }
    tree.loan = { task, run, base: head };
    return carried;
  }

  /** Puts what the borrower has left under a ref. Nothing if the lane is not on loan. */
  keepWork(): Promise<Work | undefined> {
    return this.#snapshots.add(async () => {
      const [tree, { clone }] = [this.#tree, this.#workshop];
      const { loan } = tree;
      if (!loan || !existsSync(tree.folder)) return undefined;
      this.#lastKept = undefined;
      const work = await clone.workOf(loan.base, await tree.snapshot(loan.base));
      await clone.objects.setRef(refOf(loan), work.commit);
      this.#lastKept = work.commit;
      // The builder may have installed other dependencies than `setup` did.
      const { setup } = tree.stamp;
      if (setup && (await changesSetup(this.#workshop, setup.commit, work.commit))) tree.restamp({ setup: undefined });
      return work;
    });
  }

  /** The work of one turn, also if the lane has been lent again since. */
  async keepWorkOf(turn: Loan): Promise<Work | undefined> {
    const kept = this.#isLentTo(turn) ? await this.keepWork() : undefined;
    const ref = kept ? undefined : await this.#workshop.clone.objects.info(refOf(turn));
    return kept ?? (ref && { base: turn.base, commit: ref.oid });
  }

  /** Call once the kept work is in the ledger. */
  release(turn: Omit<Loan, "base">): void {
    if (this.#isLentTo(turn)) this.#tree.loan = undefined;
  }

  #isLentTo({ task, run }: Omit<Loan, "base">): boolean {
    const { loan } = this.#tree;
    return loan?.task === task && loan.run === run;
  }
}

const refOf = ({ task, run }: Loan): string => `${ATTEMPT_REFS}/${task}/${run}`;

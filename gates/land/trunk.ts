import PQueue from "p-queue";
import { UserError } from "../../common/errors.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { type Remote, RemoteFailure } from "../../lanes/git/remote.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { findLandings } from "./reconcile.ts";
import { findRewinds } from "./rewinds.ts";

const TAGS_FRESH_MS = 60_000;
const DENIED =
  /permission denied|authentication failed|could not read (username|password)|error: 40[13]|host key verification/i;

/** What a lander may do while nothing else reads or moves the branch. */
export interface LockedTrunk {
  /** False until the first landing creates the branch. */
  exists(): boolean;
  withRemote<Result>(use: (remote: Remote) => Promise<Result>): Promise<Result>;
  /** Notes that the remote's branch is at this commit now. */
  advance(commit: string, change: { mayEditTaskFiles: boolean }): void;
  sync(): Promise<boolean>;
}

/** Follows the branch that work lands on, as the remote has it. */
export class Trunk {
  readonly #ledger: Ledger;
  readonly #clone: Clone;
  readonly #remote: Remote;
  readonly #lock = new PQueue({ concurrency: 1 });
  #head?: string;
  #exists = false;
  #taskFilesVersion = 0;
  #ahead?: { branch: string; commit: string };
  #lastCompared = "";
  #syncedAt = 0;
  #fetchedAt = 0;
  #isInUse = false;

  constructor(ledger: Ledger, clone: Clone, remote: Remote) {
    this.#ledger = ledger;
    this.#clone = clone;
    this.#remote = remote;
  }

  get head(): string | undefined {
    return this.#head;
  }

  /** Goes up whenever the branch moves in a way that may have edited a task file by more than a tick. */
  get taskFilesVersion(): number {
    return this.#taskFilesVersion;
  }

  /** The default branch, when it is not the target and has commits that the target lacks. */
  get ahead(): { branch: string; commit: string } | undefined {
    return this.#ahead;
  }

  /** When the remote was last asked for its head, with or without success. A push in progress asks it too. */
  get syncedAt(): number {
    return this.#isInUse ? Date.now() : this.#syncedAt;
  }

  /** The head, or an error that says why it is not known. */
  requireHead(): string {
    if (this.#head) return this.#head;
    throw new Error(this.#ledger.factory.incidents.remote?.reason ?? "The branch's head is not known");
  }

  /** Finds out where the branch is and what landed there. An unreachable remote is recorded as an incident. */
  sync(): Promise<boolean> {
    return this.#lock.add(() => this.#sync());
  }

  whileLocked<Result>(use: (trunk: LockedTrunk) => Promise<Result>): Promise<Result> {
    return this.#lock.add(() =>
      use({
        exists: () => this.#exists,
        sync: () => this.#sync(),
        advance: (commit, { mayEditTaskFiles }) => {
          this.#head = commit;
          this.#exists = true;
          if (mayEditTaskFiles) this.#taskFilesVersion += 1;
        },
        withRemote: (useRemote) => {
          this.#isInUse = true;
          return useRemote(this.#remote).finally(() => {
            this.#isInUse = false;
            this.#syncedAt = Date.now();
          });
        },
      }),
    );
  }

  async #sync(): Promise<boolean> {
    const ledger = this.#ledger;
    try {
      await this.#follow();
      endIncident(ledger, "remote");
      return true;
    } catch (error) {
      if (!(error instanceof RemoteFailure)) throw error;
      await this.#fallBackToKnownHead();
      const next = DENIED.test(error.message)
        ? adviceOnRefusal(error.message)
        : "Nightmill keeps trying; finished work waits in the queue.";
      reportIncident(ledger, { cause: "remote", reason: `The remote cannot be reached: ${error.message}`, next });
      return false;
    } finally {
      this.#syncedAt = Date.now();
    }
  }

  /** Lanes can go on from the last known head while the network is down. */
  async #fallBackToKnownHead(): Promise<void> {
    const { head, branch } = this.#ledger.factory;
    const isSameBranch = (this.#remote.target.branch ?? branch) === branch;
    if (this.#head || !head || !isSameBranch || !(await this.#clone.objects.info(head))) return;
    await this.#clone.readTags();
    this.#head = head;
    this.#exists = true;
  }

  async #follow(): Promise<void> {
    const ledger = this.#ledger;
    const clone = this.#clone;
    const { target } = this.#remote;
    const { heads, upstream, branch, source } = await this.#remote.listBranches();
    if (!branch || !source) {
      const fix = target.remote ? `Push your work first: git push -u ${target.remote} HEAD` : "Make a first commit.";
      throw new UserError(`${target.remote ?? "The repository"} has no branch to start from. ${fix}`);
    }
    const known = ledger.factory.head;
    const isKnown = known && heads.get(source) === known && (await clone.objects.info(known));
    // A tag can be pushed without moving the branch.
    const isFresh = isKnown && Date.now() < this.#fetchedAt + TAGS_FRESH_MS;
    const head = isFresh ? known : await this.#remote.fetch(source);
    if (!isFresh) this.#fetchedAt = Date.now();
    if (head !== known || branch !== ledger.factory.branch || (upstream ?? branch) !== ledger.factory.defaultBranch) {
      ledger.appendAll([
        { kind: "head.moved", branch, commit: head, defaultBranch: upstream ?? branch },
        ...(await findLandings(ledger, clone, { since: known, head }, [])),
        ...(await findRewinds(ledger, clone, { since: known, head })),
      ]);
    }
    if (head !== this.#head) this.#taskFilesVersion += 1;
    this.#head = head;
    this.#exists = source === branch;

    const newest = upstream && upstream !== source && heads.get(upstream);
    if (!newest || this.#lastCompared === `${newest} ${head}`) return;
    const commit = await this.#remote.fetch(upstream);
    this.#ahead = (await clone.isAncestor(commit, head)) ? undefined : { branch: upstream, commit };
    this.#lastCompared = `${commit} ${head}`;
  }
}

/** What the owner can do about git's refusal. */
export function adviceOnRefusal(refusal: string): string {
  if (/checked out/.test(refusal)) return "Check out another branch there, then run: nightmill resume";
  if (DENIED.test(refusal)) return "Make `git push` work here with no prompt, then run: nightmill resume";
  return "Allow this push, then run: nightmill resume. Or set `branch` in nightmill.yaml to one that takes pushes, and restart.";
}

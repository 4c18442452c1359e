import PQueue from "p-queue";
import { UserError } from "../../common/errors.ts";
import { type Remote, RemoteFailure } from "../../lanes/git/remote.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Gated } from "../run/gatekeeper.ts";
import { learnLandings, learnResets } from "./reconcile.ts";

const DENIED =
  /permission denied|authentication failed|could not read (username|password)|error: 40[13]|host key verification/i;

/** The branch that work lands on, as the remote has it. */
export class Trunk {
  /** Counts the moves that may have changed a queue file by more than a tick. */
  foreignMoves = 0;
  /** The default branch, when it is not the target and has commits that the target lacks. */
  ahead?: { branch: string; commit: string };
  readonly #workshop: Workshop;
  readonly #remote: Remote;
  readonly #turns = new PQueue({ concurrency: 1 });
  #head?: string;
  #exists = false;
  #compared = "";
  #askedAt = 0;
  #isPushing = false;

  constructor(workshop: Workshop, remote: Remote) {
    this.#workshop = workshop;
    this.#remote = remote;
  }

  get head(): string | undefined {
    return this.#head;
  }

  /** When the remote was last asked, whatever came of it. A push under way asks it too. */
  get askedAt(): number {
    return this.#isPushing ? Date.now() : this.#askedAt;
  }

  /** Learns where the branch is, and what landed there. An unreachable remote is recorded as trouble. */
  sync(): Promise<boolean> {
    return this.#turns.add(() => this.#sync());
  }

  /**
   * Moves the branch from `from` to a gated commit, and records `landings` once the remote shows it there.
   * `tasksOnly` says that nothing in it but ticks touches a queue file.
   */
  push(
    gated: Gated,
    from: string,
    push: { tasks: string[]; landings: () => NewEvent[]; tasksOnly: boolean },
  ): Promise<boolean> {
    return this.#turns.add(async () => {
      const { ledger } = this.#workshop;
      const [{ commit }, branch] = [gated, ledger.factory.branch ?? ""];
      if (from !== this.#head) return false;
      if (commit === from) {
        ledger.appendAll(push.landings());
        return true;
      }
      ledger.append({ kind: "push.started", commit, tasks: push.tasks });
      const refusal = await this.#send(commit, branch, from);
      if (refusal === undefined) {
        const learned = push.tasksOnly ? [] : await learnLandings(this.#workshop, from, commit, push.tasks);
        ledger.appendAll([{ kind: "head.moved", branch, commit, from }, ...push.landings(), ...learned]);
        [this.#head, this.#exists] = [commit, true];
        this.foreignMoves += Number(!push.tasksOnly);
        // Keeps the commit from garbage collection, and spares the next fetch.
        await this.#workshop.clone.objects.setRef(`refs/remotes/target/${branch}`, commit);
        endIncident(ledger, "push", "remote");
        return true;
      }
      ledger.append({ kind: "push.failed", commit, reason: refusal });
      // The push may have gone through after all, or another may have come first; the remote knows.
      const existed = this.#exists;
      const isUnmoved = (await this.#sync()) && this.#head === from && this.#exists === existed;
      if (isUnmoved)
        reportIncident(ledger, {
          cause: "push",
          reason: `The push to ${branch} was refused: ${refusal}`,
          next: wayOut(refusal),
        });
      return false;
    });
  }

  /** Nothing if the remote now shows the commit; else what went wrong. */
  async #send(commit: string, branch: string, from: string): Promise<string | undefined> {
    this.#isPushing = true;
    try {
      await this.#remote.push(commit, branch, this.#exists ? from : undefined);
      const seen = (await this.#remote.branches()).heads.get(branch);
      return seen === commit ? undefined : "git reported success, but the remote shows another commit on the branch";
    } catch (error) {
      if (error instanceof RemoteFailure) return error.message;
      throw error;
    } finally {
      [this.#isPushing, this.#askedAt] = [false, Date.now()];
    }
  }

  async #sync(): Promise<boolean> {
    const { ledger, clone } = this.#workshop;
    try {
      await this.#follow();
      endIncident(ledger, "remote");
      return true;
    } catch (error) {
      if (!(error instanceof RemoteFailure)) throw error;
      const { head, branch } = ledger.factory;
      // Lanes can go on from the last known head while the network is away.
      const isKnown = head && (this.#remote.target.branch ?? branch) === branch && (await clone.objects.info(head));
      if (!this.#head && isKnown) [this.#head, this.#exists] = [head, true];
      const next = DENIED.test(error.message)
        ? wayOut(error.message)
        : "Nightmill keeps trying; finished work waits in the queue.";
      reportIncident(ledger, { cause: "remote", reason: `The remote cannot be reached: ${error.message}`, next });
      return false;
    } finally {
      this.#askedAt = Date.now();
    }
  }

  async #follow(): Promise<void> {
    const { ledger, clone } = this.#workshop;
    const { target } = this.#remote;
    const { heads, upstream, branch, source } = await this.#remote.branches();
    if (!branch || !source) {
      const fix = target.remote ? `Push your work first: git push -u ${target.remote} HEAD` : "Make a first commit.";
      throw new UserError(`${target.remote ?? "The repository"} has no branch to start from. ${fix}`);
    }
    const known = ledger.factory.head;
    const isKnown = known && heads.get(source) === known && (await clone.objects.info(known));
    const head = isKnown ? known : await this.#remote.fetch(source);
    if (head !== known || branch !== ledger.factory.branch) {
      ledger.appendAll([
        { kind: "head.moved", branch, commit: head },
        ...(await learnLandings(this.#workshop, known, head, [])),
        ...(await learnResets(this.#workshop, known, head)),
      ]);
    }
    this.foreignMoves += Number(head !== this.#head);
    [this.#head, this.#exists] = [head, source === branch];
    const newest = upstream && upstream !== source && heads.get(upstream);
    if (!newest || this.#compared === `${newest} ${head}`) return;
    const commit = await this.#remote.fetch(upstream);
    this.ahead = (await clone.isAncestor(commit, head)) ? undefined : { branch: upstream, commit };
    this.#compared = `${commit} ${head}`;
  }
}

function wayOut(refusal: string): string {
  if (/checked out/.test(refusal)) return "Check out another branch there, then run: nightmill resume";
  if (DENIED.test(refusal)) return "Make `git push` work here with no prompt, then run: nightmill resume";
  return "Allow this push, then run: nightmill resume. Or set `branch` in nightmill.yaml to one that takes pushes, and restart.";
}

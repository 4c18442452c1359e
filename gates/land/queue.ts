import PQueue from "p-queue";
import { afterRed, isBaseJudged } from "../../daemon/retry/failures.ts";
import { reportFault } from "../../daemon/retry/infrastructure-errors.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { retryTime } from "../../ledger/incidents.ts";
import { hasBuilder } from "../../ledger/records/task.ts";
import type { Gatekeeper, Green } from "../run/gatekeeper.ts";
import { Pace } from "./batch-size.ts";
import type { Candidate } from "./candidate.ts";
import { Chain, type Link } from "./stack.ts";
import { type Moves, nextMoves, usefulLength } from "./strategy.ts";
import type { Trunk } from "./trunk.ts";

export interface QueueOwner {
  /** What may land now, in order. */
  wanted(): Candidate[];
  /** Reads the queue files again, so that `wanted` is true at the moment of a push. */
  refresh(): Promise<void>;
  /** The queue has nothing more to do for now; `error` if that is because a turn failed. */
  onRest(error?: unknown): void;
}

/** Lands waiting candidates in batches. It holds nothing that the ledger and git cannot give again. */
export class LandQueue {
  readonly chain: Chain;
  readonly #workshop: Workshop;
  readonly #gatekeeper: Gatekeeper;
  readonly #trunk: Trunk;
  readonly #owner: QueueOwner;
  readonly #turns = new PQueue({ concurrency: 1 });
  #isTurnQueued = false;
  readonly #pace: Pace;

  constructor(workshop: Workshop, gatekeeper: Gatekeeper, trunk: Trunk, owner: QueueOwner) {
    this.chain = new Chain(workshop);
    this.#workshop = workshop;
    this.#gatekeeper = gatekeeper;
    this.#trunk = trunk;
    this.#owner = owner;
    this.#pace = new Pace(workshop, () => this.kick());
  }

  get isBusy(): boolean {
    return this.#turns.pending > 0 || this.#isTurnQueued || this.chain.marks.includes("running");
  }

  /** Has the queue look again. Calls that arrive together make one turn. */
  kick(): void {
    if (this.#isTurnQueued) return;
    this.#isTurnQueued = true;
    this.#turns
      .add(() => {
        this.#isTurnQueued = false;
        return this.#turn();
      })
      .then(() => this.#owner.onRest(), this.#owner.onRest);
  }

  /** Runs `action` while no push is under way, so that a cancel is either in time or plainly too late. */
  between<Result>(action: () => Result): Promise<Result> {
    return this.#turns.add(async () => action()).finally(() => this.kick());
  }

  /** Drops every verdict and stops every run, as when the gates change; `meanwhile` is called before the next turn. */
  forget(meanwhile?: () => void): Promise<void> {
    return this.#turns.add(() => {
      this.chain.cut(0);
      meanwhile?.();
    });
  }

  get #mayPush(): boolean {
    return retryTime(this.#workshop.ledger.factory, "remote", "push") <= Date.now();
  }

  async #turn(): Promise<void> {
    const { chain } = this;
    if (!this.#trunk.head) return;
    const wanted = this.#owner.wanted();
    chain.prune(this.#trunk.head, wanted);
    // What is green is pushed first.
    const isLanding = chain.marks.includes("green") && this.#mayPush;
    const length = isLanding ? 0 : usefulLength(chain.marks, this.#pace.batch);
    for (const link of await chain.extend(wanted, length, Date.now() + this.#pace.stackingLimitMs)) {
      const at = chain.links.indexOf(link);
      // A builder's dry run may have gated this very tree.
      if (await this.#gatekeeper.isFree(chain.trialAt(at))) this.#start({ at, isProbe: true });
    }
    const moves = nextMoves(chain.marks, this.#pace.batch);
    for (const at of moves.moot) this.#stop(chain.links[at]);
    if (moves.trial && this.#pace.mayStart(chain.marks.filter((mark) => mark === "running").length)) {
      this.#start(moves.trial);
      this.kick();
    }
    if (moves.land !== undefined) await this.#land(moves.land);
    else if (moves.blame) await this.#blame();
  }

  async #blame(): Promise<void> {
    const { chain } = this;
    const { ledger } = this.#workshop;
    const { candidate, verdict } = chain.links[0] ?? {};
    if (!candidate || verdict?.kind !== "red" || chain.base !== ledger.factory.head) return;
    if (hasBuilder(candidate) && !isBaseJudged(ledger.factory)) return;
    const base = { commit: chain.base, isRed: ledger.factory.redBase?.commit === chain.base };
    const setback = await afterRed(this.#workshop, candidate, verdict, base);
    chain.cut(0);
    this.#pace.afterCulprit();
    ledger.append(setback);
  }

  #start({ at, isProbe }: NonNullable<Moves["trial"]>): void {
    const link = this.chain.links[at];
    if (!link) return;
    const trial = this.chain.trialAt(at);
    const run = new AbortController();
    link.run = run;
    this.#gatekeeper
      .gate(trial, run.signal)
      .then((verdict) => {
        if (run.signal.aborted) return;
        link.run = undefined;
        this.kick();
        if (verdict.kind === "green" || verdict.kind === "red") link.verdict = verdict;
        if (verdict.kind === "green" && !isProbe) this.#pace.afterGreen();
        if (verdict.kind === "red" && !isProbe) this.#pace.afterRed(trial.members.length);
        if (verdict.kind !== "could-not-run") return;
        // One member may be the cause, so each is tried alone before it is said to have met a fault.
        this.#pace.batch = 1;
        if (this.chain.links[0] === link) reportFault(this.#workshop, link.candidate.id, verdict.reason);
      })
      .catch(this.#owner.onRest);
  }

  #stop(link: Link | undefined): void {
    link?.run?.abort();
    if (link) link.run = undefined;
  }

  async #land(at: number): Promise<void> {
    const { chain } = this;
    const links = chain.links.slice(0, at + 1);
    const green = links.at(-1)?.verdict;
    if (green?.kind !== "green" || !this.#mayPush) return;
    await this.#owner.refresh();
    const wanted = new Set(this.#owner.wanted().map(({ key }) => key));
    const push = {
      tasks: links.map((link) => link.candidate.id),
      landings: () => links.flatMap((link) => this.#landing(link, green)),
      tasksOnly: links.every((link) => link.candidate.origin === "line"),
    };
    const isWanted = links.every((link) => wanted.has(link.candidate.key));
    if (isWanted && (await this.#trunk.push(green.gated, chain.base, push))) {
      chain.advance(at);
      this.#pace.afterLanding(links.length);
    }
    this.kick();
  }

  #landing({ candidate, commit, empty }: Link, green: Green): NewEvent[] {
    const { title = candidate.id, builtAt = Date.now(), reverts } = this.#workshop.ledger.task(candidate.id) ?? {};
    const timing = {
      durationMs: Date.now() - builtAt,
      gateMs: green.durationMs,
      cached: green.evidence.every((gate) => gate.cached),
    };
    const landing: NewEvent = {
      kind: empty ? "task.verified" : "task.landed",
      task: candidate.id,
      title,
      commit,
      ...timing,
    };
    // The change had gone already, so no commit says that it was taken back.
    return empty && reverts ? [landing, { kind: "task.reverted", task: reverts, commit, byHand: true }] : [landing];
  }
}

import { messageOf } from "../../common/errors.ts";
import { afterConflict } from "../../daemon/retry/failures.ts";
import { reportFault } from "../../daemon/retry/infrastructure-errors.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { GateTarget, Green, Red } from "../run/gatekeeper.ts";
import { type Candidate, type Stacked, stack } from "./candidate.ts";
import { Ticker } from "./completion.ts";
import type { Mark } from "./strategy.ts";

/** A candidate's commit, on top of those before it. */
export interface Link {
  candidate: Candidate;
  commit: string;
  empty: boolean;
  verdict?: Green | Red;
  run?: AbortController;
}

/** The waiting candidates, stacked on the branch's head. */
export class Chain {
  base = "";
  links: Link[] = [];
  readonly #workshop: Workshop;
  readonly #ticker: Ticker;
  /** A candidate that clashes only with one that may yet fail waits for that link's fate. */
  readonly #deferred = new Map<string, Link>();

  constructor(workshop: Workshop) {
    this.#workshop = workshop;
    this.#ticker = new Ticker(workshop.clone.objects);
  }

  get marks(): Mark[] {
    return this.links.map((link) => link.verdict?.kind ?? (link.run ? "running" : "unknown"));
  }

  trialAt(at: number): GateTarget {
    const members = this.links.slice(0, at + 1).map((link) => link.candidate);
    return { commit: this.links[at]?.commit ?? this.base, base: this.base, purpose: "landing", members };
  }

  stackOn(candidate: Candidate, tip: string): Promise<Stacked> {
    return stack(this.#workshop.clone, this.#ticker, candidate, tip);
  }

  /** Keeps the links that still stand, with their verdicts and runs. */
  prune(base: string, wanted: Candidate[]): void {
    const keys = new Set(wanted.map(({ key }) => key));
    const firstStale = base === this.base ? this.links.findIndex((link) => !keys.has(link.candidate.key)) : 0;
    if (firstStale >= 0) this.cut(firstStale);
    this.base = base;
  }

  cut(from: number): void {
    for (const link of this.links.splice(from)) link.run?.abort();
  }

  /** Forgets the links up to `at`, which are the branch now. */
  advance(at: number): void {
    this.base = this.links[at]?.commit ?? this.base;
    for (const link of this.links.splice(0, at + 1)) link.run?.abort();
    // A red `check:` says nothing of the others once the tasks that ask for it have landed.
    const waiting = new Set(this.links.map((link) => link.candidate.id));
    for (const link of this.links) {
      if (link.verdict?.kind === "red" && link.verdict.askedBy?.every((id) => !waiting.has(id)))
        link.verdict = undefined;
    }
  }

  /** Stacks candidates that have no link yet, up to `length` links in all or the `deadline`, and returns the new ones. */
  async extend(wanted: Candidate[], length: number, deadline: number): Promise<Link[]> {
    for (const [key, link] of this.#deferred) if (!this.links.includes(link)) this.#deferred.delete(key);
    const linked = new Set(this.links.map((link) => link.candidate.key));
    const before = this.links.length;
    for (const candidate of wanted) {
      if (this.links.length >= length || (this.links.length > before && Date.now() > deadline)) break;
      if (linked.has(candidate.key) || this.#deferred.has(candidate.key)) continue;
      await this.#add(candidate).catch((error) => reportFault(this.#workshop, candidate.id, messageOf(error)));
    }
    return this.links.slice(before);
  }

  async #add(candidate: Candidate): Promise<void> {
    const { ledger } = this.#workshop;
    const last = this.links.at(-1);
    const addsNothing = (stacked: Stacked) =>
      stacked.kind === "stacked" &&
      stacked.empty &&
      candidate.origin === "line" &&
      candidate.work.commit !== candidate.work.base;
    const onTip = await this.stackOn(candidate, last?.commit ?? this.base);
    if (onTip.kind === "stacked" && !addsNothing(onTip)) {
      this.links.push({ candidate, commit: onTip.commit, empty: onTip.empty });
      return;
    }
    const alone = last ? await this.stackOn(candidate, this.base) : onTip;
    if (alone.kind === "conflict") ledger.append(afterConflict(candidate, alone.files, this.base));
    else if (last && !addsNothing(alone)) this.#deferred.set(candidate.key, last);
    else
      ledger.append({
        kind: "task.held",
        task: candidate.id,
        cause: "landing",
        reason: "The very same change is on the branch already",
      });
  }
}

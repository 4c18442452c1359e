import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import type { Gatekeeper, GateResult } from "../run/gatekeeper.ts";
import { BatchSize } from "./batch-size.ts";
import { type Candidate, type Conflict, type Stacked, type StackingParts, stackCandidate } from "./candidate.ts";
import type { Lander } from "./lander.ts";
import { SpeculativeStack, type StackEntry } from "./stack.ts";

/** What became of a candidate that asked to join the stack. One that resolving has altered does not join it. */
export type Admission =
  Stacked | Conflict | { kind: "deferred" | "duplicate" } | { kind: "could-not-run"; reason: string };

export interface MergeQueueParts extends StackingParts {
  gatekeeper: Gatekeeper;
  lander: Lander;
}

/**
 * The merge queue's state and its operations. The daemon's planner decides which operation comes next.
 * Nothing here needs to survive a restart: the stack is rebuilt from the ledger and git.
 */
export class MergeQueue {
  readonly stack = new SpeculativeStack();
  readonly batchSize = new BatchSize();
  readonly #parts: MergeQueueParts;

  constructor(parts: MergeQueueParts) {
    this.#parts = parts;
  }

  /** Keeps the first `length` entries, and stacks whatever comes next on `base`. */
  reset(base: string, length: number): void {
    this.stack.truncate(length);
    this.stack.base = base;
  }

  /** Puts a candidate on top of the stack, or defers it if it conflicts only with entries that may yet fail. */
  async add(candidate: Candidate, signal: AbortSignal): Promise<Admission> {
    return this.#add(candidate, signal).catch((error) => ({ kind: "could-not-run", reason: messageOf(error) }));
  }

  /** Gates the stack up to an entry. A bisection run looks for a culprit, and so does not change the batch size. */
  async gate(entry: StackEntry, isBisection: boolean, signal: AbortSignal): Promise<GateResult> {
    const target = this.stack.targetOf(entry);
    entry.isFreeToGate = false;
    const result = await this.#parts.gatekeeper.gate(target, signal);
    if (signal.aborted) return { kind: "stopped" };
    if (result.kind === "green" || result.kind === "red") entry.result = result;
    if (result.kind === "green" && !isBisection) this.batchSize.afterGreen();
    if (result.kind === "red" && !isBisection) this.batchSize.afterRed(target.members.length);
    if (result.kind === "could-not-run") this.batchSize.goOneByOne();
    const tasks = target.members.map(({ id }) => id);
    log.info({ tasks, result: result.kind, isBisection, batchSize: this.batchSize.value }, "stack gated");
    return result;
  }

  /** Hands the stack, up to a green entry, to the lander. */
  async land(entry: StackEntry): Promise<void> {
    const entries = this.stack.upTo(entry);
    if (entry.result?.kind !== "green" || entries.length === 0) return;
    const outcome = await this.#parts.lander.land({ base: this.stack.base, entries, green: entry.result });
    log.info({ commit: entry.commit, tasks: entries.length, outcome }, "landing ended");
    if (outcome === "refused") this.stack.truncate(0);
    if (outcome !== "landed") return;
    this.stack.advanceTo(entry);
    this.batchSize.afterLanding(entries.length);
  }

  /** Gates the commit that `stackOn` made of a candidate, on `head` or above it. It lands nothing. */
  dryRun(candidate: Candidate, { commit }: Stacked, head: string, signal: AbortSignal): Promise<GateResult> {
    return this.#parts.gatekeeper.gate({ commit, base: head, purpose: "dry-run", members: [candidate] }, signal);
  }

  async #add(candidate: Candidate, signal: AbortSignal): Promise<Admission> {
    const { stack } = this;
    const last = stack.entries.at(-1);
    const onTip = await this.stackOn(candidate, stack.tip, signal);
    if (onTip.kind === "stacked" && !onTip.altered && !isDuplicate(candidate, onTip)) {
      const entry: StackEntry = { candidate, commit: onTip.commit, empty: onTip.empty };
      stack.entries.push(entry);
      // A builder's `nightmill check` may have gated this very tree.
      entry.isFreeToGate = await this.#parts.gatekeeper.isFree(stack.targetOf(entry)).catch(() => false);
      return onTip;
    }
    const alone = last ? await this.stackOn(candidate, stack.base, signal) : onTip;
    if (alone.kind === "conflict" || (!last && alone.altered)) return alone;
    if (!last || isDuplicate(candidate, alone)) return { kind: "duplicate" };
    log.info({ task: candidate.id, behind: last.candidate.id }, "candidate conflicts with the stack, and waits");
    stack.deferred.set(candidate.key, last);
    return { kind: "deferred" };
  }

  /** The commit that the queue would make of a candidate on `tip`. */
  stackOn(candidate: Candidate, tip: string, signal: AbortSignal): Promise<Stacked | Conflict> {
    return stackCandidate(this.#parts, candidate, tip, signal);
  }
}

/** The builder changed something, and the very same change is there already. */
const isDuplicate = ({ origin, work }: Candidate, { empty }: Stacked): boolean =>
  empty && origin === "line" && work.commit !== work.base;

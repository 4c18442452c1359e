import type { GateTarget, Green, Red } from "../run/gatekeeper.ts";
import type { Candidate } from "./candidate.ts";

/** A candidate's commit, on top of the entries before it. */
export interface StackEntry {
  candidate: Candidate;
  commit: string;
  /** The candidate changes nothing, apart from marking its task as done. */
  empty: boolean;
  /** Its gates are cached or running already, so asking for the result starts no process. */
  isFreeToGate?: boolean;
  /** Of the stack up to and including this entry. */
  result?: Green | Red;
}

/** What the planner reads of the stack. */
export interface StackView {
  readonly base: string;
  readonly entries: readonly StackEntry[];
  /** By key, the candidates that conflict only with the stack. Each waits until this entry has landed or failed. */
  readonly deferred: ReadonlyMap<string, StackEntry>;
}

/** The queued candidates, stacked on the branch's head on the assumption that all of them will land. */
export class SpeculativeStack implements StackView {
  base = "";
  readonly entries: StackEntry[] = [];
  readonly deferred = new Map<string, StackEntry>();

  get tip(): string {
    return this.entries.at(-1)?.commit ?? this.base;
  }

  /** The entries up to and including this one. None if it has left the stack. */
  upTo(entry: StackEntry): StackEntry[] {
    return this.entries.slice(0, this.entries.indexOf(entry) + 1);
  }

  targetOf(entry: StackEntry): GateTarget {
    const members = this.upTo(entry).map(({ candidate }) => candidate);
    return { commit: entry.commit, base: this.base, purpose: "landing", members };
  }

  /** Keeps only the first `length` entries. */
  truncate(length: number): void {
    this.#remove(length, this.entries.length);
  }

  /** Drops the entries up to and including this one, which is the branch's head now. */
  advanceTo(entry: StackEntry): void {
    this.base = entry.commit;
    this.#remove(0, this.entries.indexOf(entry) + 1);
    // A failed `check:` says nothing about the other tasks once those that ask for it have landed.
    const waiting = new Set(this.entries.map(({ candidate }) => candidate.id));
    for (const other of this.entries) {
      if (other.result?.kind === "red" && other.result.askedBy?.every((id) => !waiting.has(id)))
        other.result = undefined;
    }
  }

  #remove(from: number, count: number): void {
    const removed = this.entries.splice(from, count);
    for (const [key, entry] of this.deferred) if (removed.includes(entry)) this.deferred.delete(key);
  }
}

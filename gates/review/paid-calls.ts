/** What a call is taken to cost until one of the round has ended. It only decides whether calls overlap. */
const FIRST_CALL_USD = 1;

/** Lets a round's metered calls overlap only while the money left covers all of them. */
export class PaidCalls {
  readonly #running = new Set<Promise<unknown>>();
  #dearestUsd?: number;

  /** Calls `start` as soon as there is room, or nothing else is running. `usdLeft` is undefined for a free agent. */
  async run<Result>(usdLeft: () => number | undefined, start: () => Promise<Result>): Promise<Result> {
    if (usdLeft() === undefined) return start();
    const neededUsd = (): number => (this.#running.size + 1) * (this.#dearestUsd ?? FIRST_CALL_USD);
    while (this.#running.size > 0 && (usdLeft() ?? 0) < neededUsd()) await Promise.race(this.#running);
    const result = start();
    const ended: Promise<unknown> = Promise.allSettled([result]).then(() => this.#running.delete(ended));
    this.#running.add(ended);
    return result;
  }

  recordCost(usd: number): void {
    if (usd > 0) this.#dearestUsd = Math.max(usd, this.#dearestUsd ?? 0);
  }
}

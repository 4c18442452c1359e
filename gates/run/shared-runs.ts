interface Run<Result> {
  result: Promise<Result>;
  controller: AbortController;
  waiters: number;
}

/** Lets everyone who asks for the same thing wait on one run, which is stopped when the last of them leaves. */
export class SharedRuns<Result> {
  readonly #runs = new Map<string, Run<Result>>();
  readonly #unsettled = new Set<Promise<unknown>>();

  has(key: string): boolean {
    return this.#runs.has(key);
  }

  /** Resolves with nothing if `signal` fires first. */
  join(key: string, start: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const run = this.#runs.get(key) ?? this.#start(key, start);
    run.waiters += 1;
    return new Promise((resolve, reject) => {
      const leave = () => {
        run.waiters -= 1;
        if (run.waiters === 0) {
          this.#forget(key, run);
          run.controller.abort();
        }
        resolve(undefined);
      };
      signal.addEventListener("abort", leave, { once: true });
      run.result.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
    });
  }

  /** Also waits for runs that everyone has left, whose processes may still be ending. */
  async settled(): Promise<void> {
    await Promise.all(this.#unsettled);
  }

  #start(key: string, start: (signal: AbortSignal) => Promise<Result>): Run<Result> {
    const controller = new AbortController();
    const run: Run<Result> = {
      controller,
      waiters: 0,
      result: start(controller.signal).finally(() => this.#forget(key, run)),
    };
    const settled: Promise<unknown> = run.result.catch(() => {}).then(() => this.#unsettled.delete(settled));
    this.#unsettled.add(settled);
    this.#runs.set(key, run);
    return run;
  }

  #forget(key: string, run: Run<Result>): void {
    if (this.#runs.get(key) === run) this.#runs.delete(key);
  }
}

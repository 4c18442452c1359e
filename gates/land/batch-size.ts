const BATCH_MAX = 64;
const RUNS_MAX = 8;

/** How many gate runs the merge queue may have at once. */
export const parallelRunsMax = (lanes: number): number => Math.min(RUNS_MAX, Math.max(2, lanes));

/** How many candidates one gate run may add to the stack. It grows while runs pass, and shrinks when they fail. */
export class BatchSize {
  value = BATCH_MAX;
  #landedSinceCulprit = 0;

  afterGreen(): void {
    this.value = Math.min(BATCH_MAX, this.value * 2);
  }

  afterRed(size: number): void {
    this.value = Math.ceil(Math.min(this.value, size) / 2);
  }

  /** After an error that any one member may have caused. */
  goOneByOne(): void {
    this.value = 1;
  }

  afterLanding(count: number): void {
    this.#landedSinceCulprit += count;
  }

  /** Expects the next culprit after as many landings as this one, and spreads the parallel runs over that distance. */
  afterCulprit(parallelRuns: number): void {
    this.value = Math.max(1, Math.min(this.value, Math.ceil(this.#landedSinceCulprit / parallelRuns)));
    this.#landedSinceCulprit = 0;
  }
}

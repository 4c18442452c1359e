import { measureSpareRoom } from "../../lanes/resources.ts";
import type { Workshop } from "../../lanes/workshop.ts";

const BATCH_MAX = 64;
const RUNS_MAX = 8;
const STACKING_MS = 400;
/** Gates quicker than this are better waited for than given another worktree. */
const WORTH_SPECULATING_MS = 500;
/** The shortest time in which idle cores can be measured, and the longest that is spent on it. */
const SAMPLE_MIN_MS = 80;
const SAMPLE_MAX_MS = 30_000;

/** How much the land queue takes on at once. */
export class Pace {
  /** How many candidates one run may add to the stack. */
  batch = BATCH_MAX;
  readonly #workshop: Workshop;
  readonly #onSample: () => void;
  #landedSinceCulprit = 0;
  #sampling?: NodeJS.Timeout;
  #hasRoomUntil = 0;
  #busySamples = 0;

  constructor(workshop: Workshop, onSample: () => void) {
    this.#workshop = workshop;
    this.#onSample = onSample;
  }

  /** To stack for longer than the gates take would cost more than the run that it saves. */
  get stackingLimitMs(): number {
    return STACKING_MS + this.#gatesMs;
  }

  afterGreen(): void {
    this.batch = Math.min(BATCH_MAX, this.batch * 2);
  }

  afterRed(size: number): void {
    this.batch = Math.ceil(Math.min(this.batch, size) / 2);
  }

  afterLanding(count: number): void {
    this.#landedSinceCulprit += count;
  }

  /** Expects the next culprit about as far off as this one was, and spreads the runs that may go at once over that. */
  afterCulprit(): void {
    this.batch = Math.max(1, Math.min(this.batch, Math.ceil(this.#landedSinceCulprit / this.#runsMax)));
    this.#landedSinceCulprit = 0;
  }

  /** The first run starts at once. More are speculation, for a machine that has just had room to spare. */
  mayStart(running: number): boolean {
    if (running === 0) {
      this.#busySamples = 0;
      return true;
    }
    if (running >= this.#runsMax || this.#gatesMs < WORTH_SPECULATING_MS) return false;
    const hasRoom = Date.now() < this.#hasRoomUntil;
    this.#hasRoomUntil = 0;
    if (hasRoom || this.#sampling) return hasRoom;
    const hadRoom = measureSpareRoom();
    this.#sampling = setTimeout(() => {
      this.#sampling = undefined;
      this.#busySamples = hadRoom() ? 0 : this.#busySamples + 1;
      if (this.#busySamples === 0) this.#hasRoomUntil = Date.now() + 2 * SAMPLE_MIN_MS;
      this.#onSample();
    }, this.#sampleMs).unref();
    return false;
  }

  /** Even a gate that uses every core has idle moments, so a long one, or one that was busy, is watched for longer. */
  get #sampleMs(): number {
    const ofGates = Number.isFinite(this.#gatesMs) ? this.#gatesMs / 25 : 0;
    return Math.min(SAMPLE_MAX_MS, Math.max(ofGates, SAMPLE_MIN_MS * 1.5 ** this.#busySamples));
  }

  get #runsMax(): number {
    return Math.min(RUNS_MAX, Math.max(2, this.#workshop.config.lanes));
  }

  /** Endless while a gate has never passed. */
  get #gatesMs(): number {
    const { config, ledger } = this.#workshop;
    return config.gates.reduce(
      (sum, { name }) => sum + (ledger.factory.gates[name]?.durationMs ?? Number.POSITIVE_INFINITY),
      0,
    );
  }
}

import { join } from "node:path";
import { DAY_MS } from "../config/duration.ts";
import type { Places } from "../config/places.ts";
import { supervise } from "../lanes/process/supervise.ts";

const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: [
    "systemd-inhibit",
    "--what=sleep:idle",
    "--who=Nightmill",
    "--why=Working through the backlog",
    "sleep",
    "infinity",
  ],
  darwin: ["caffeinate", "-i", "-s"],
};
const RENEW_MS = 7 * DAY_MS;

/** Keeps the machine from sleeping while there is work. */
export class WakeLock {
  readonly #places: Places;
  readonly #onFailure: (reason: string) => void;
  #argv = INHIBITORS[process.platform];
  #held?: { release: AbortController; ended: Promise<void> };

  constructor(places: Places, onFailure: (reason: string) => void) {
    this.#places = places;
    this.#onFailure = onFailure;
  }

  hold(): void {
    if (this.#held || !this.#argv) return;
    const release = new AbortController();
    const { state, logs } = this.#places;
    const spec = { argv: this.#argv, cwd: state, env: process.env, logFile: join(logs, "wake-lock.log") };
    const ended = supervise({ ...spec, limits: { totalMs: RENEW_MS }, signal: release.signal }).then(
      ({ ending, tail }) => {
        if (ending.kind === "stopped") return;
        this.#held = undefined;
        if (ending.kind === "timed-out") return;
        this.#argv = undefined;
        this.#onFailure(ending.kind === "could-not-run" ? ending.reason : tail.trim());
      },
    );
    this.#held = { release, ended };
  }

  async release(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    held?.release.abort();
    await held?.ended;
  }
}

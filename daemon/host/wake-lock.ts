import { join } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import { log } from "../../common/log.ts";
import type { Paths } from "../../config/paths.ts";
import { supervise } from "../../lanes/process/supervise.ts";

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
  readonly #paths: Paths;
  #argv = INHIBITORS[process.platform];
  #held?: { release: AbortController; ended: Promise<void> };

  constructor(paths: Paths) {
    this.#paths = paths;
  }

  hold(): void {
    if (this.#held || !this.#argv) return;
    const release = new AbortController();
    const { state, logs } = this.#paths;
    const spec = { argv: this.#argv, cwd: state, env: process.env, logFile: join(logs, "wake-lock.log") };
    const ended = supervise({ ...spec, limits: { totalMs: RENEW_MS }, signal: release.signal }).then(
      ({ exit, tail }) => {
        if (exit.kind === "stopped") return;
        this.#held = undefined;
        if (exit.kind === "timed-out") return;
        this.#argv = undefined;
        log.warn(
          { reason: exit.kind === "could-not-run" ? exit.reason : tail.trim() },
          "the machine cannot be kept awake",
        );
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

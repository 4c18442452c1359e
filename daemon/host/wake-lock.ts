import { rm, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Paths } from "../../config/paths.ts";
import { describeExit, succeeded } from "../../lanes/process/exit-status.ts";
import type { ProcessResult } from "../../lanes/process/process.ts";
import { supervise } from "../../lanes/process/supervise.ts";

/** Each keeps the machine awake for as long as the command that follows it runs. */
const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ["systemd-inhibit", "--what=sleep:idle", "--who=Nightmill", "--why=Working through the backlog"],
  darwin: ["caffeinate", "-i", "-s"],
};
const RENEW_MS = 7 * DAY_MS;
const TRIAL_MS = 5000;

const refusalFile = ({ state }: Paths): string => join(state, "wake-lock-refused");

/** Why the last daemon that tried could not keep the machine awake. Empty if it could. */
export const readLastRefusal = (paths: Paths): string => readTextOrEmpty(refusalFile(paths));

/** Takes the lock for a moment, and returns why that failed, if it did. */
export async function findWakeLockObstacle(): Promise<string | undefined> {
  const inhibitor = INHIBITORS[process.platform];
  if (!inhibitor) return `Nightmill has no way to do that on ${process.platform}`;
  const spec = { argv: [...inhibitor, "true"], cwd: "/", env: process.env, logFile: devNull };
  const result = await supervise({ ...spec, limits: { totalMs: TRIAL_MS } });
  return succeeded(result.exit) ? undefined : describeRefusal(result);
}

function describeRefusal({ exit, tail }: ProcessResult): string {
  if (exit.kind === "could-not-run") return exit.reason;
  return tail.trim() || `${INHIBITORS[process.platform]?.[0]} ${describeExit(exit)}`;
}

/** Keeps the machine from sleeping while there is work. */
export class WakeLock {
  readonly #paths: Paths;
  #inhibitor = INHIBITORS[process.platform];
  #held?: { release: AbortController; ended: Promise<void> };

  constructor(paths: Paths) {
    this.#paths = paths;
  }

  hold(): void {
    if (this.#held || !this.#inhibitor) return;
    const release = new AbortController();
    const { state, logs } = this.#paths;
    // Only GNU's sleep takes `infinity`.
    const argv = [...this.#inhibitor, "sleep", String((2 * RENEW_MS) / 1000)];
    const spec = { argv, cwd: state, env: process.env, logFile: join(logs, "wake-lock.log") };
    const ended = rm(refusalFile(this.#paths), { force: true })
      .catch(() => {})
      .then(() => supervise({ ...spec, limits: { totalMs: RENEW_MS }, signal: release.signal }))
      .then(async (result) => {
        if (result.exit.kind === "stopped") return;
        this.#held = undefined;
        if (result.exit.kind === "timed-out") return;
        this.#inhibitor = undefined;
        const reason = describeRefusal(result);
        log.warn({ reason }, "the machine cannot be kept awake");
        // For the next `doctor` or `start`. A full disk is no reason to end the night.
        await writeFile(refusalFile(this.#paths), reason).catch(() => {});
      });
    this.#held = { release, ended };
  }

  async release(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    held?.release.abort();
    await held?.ended;
  }
}

import { lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { faultOf } from "./exit-status.ts";
import type { ExitStatus, ProcessSpec } from "./process.ts";

const LONGEST_TICK_MS = 1000;
// An idle runtime still wakes for its timers; that is not work.
const BUSY_SHARE = 0.03;

/** Holds one process to its limits. It counts time in ticks, so that a gap between two of them counts for little. */
export class Watchdog {
  readonly #spec: ProcessSpec;
  readonly #survey: () => number;
  readonly #expire: (exit: ExitStatus) => void;
  readonly #tickMs: number;
  readonly #timer: NodeJS.Timeout;
  #tickedAt = performance.now();
  #totalMs = 0;
  #silentMs = 0;
  /** By the wall clock, as file times are. */
  #progressAt = Date.now();
  #cpuMs = 0;
  #looking = false;

  /** `survey` is called at each tick, and gives the CPU time of the process and its descendants. */
  constructor(spec: ProcessSpec, survey: () => number, expire: (exit: ExitStatus) => void) {
    this.#spec = spec;
    this.#survey = survey;
    this.#expire = expire;
    const { totalMs, silenceMs = totalMs } = spec.limits;
    this.#tickMs = Math.max(10, Math.min(LONGEST_TICK_MS, totalMs / 5, silenceMs / 5));
    this.#timer = setInterval(() => this.#tick().catch((error) => expire(faultOf(error))), this.#tickMs);
  }

  noteProgress(at = Date.now(), silentMs = 0): void {
    this.#progressAt = at;
    this.#silentMs = silentMs;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #tick(): Promise<void> {
    const { limits, progress = {} } = this.#spec;
    const now = performance.now();
    // A late tick means that the machine slept, or the daemon was stopped.
    const passedMs = Math.min(now - this.#tickedAt, 2 * this.#tickMs);
    this.#tickedAt = now;
    const cpuMs = this.#survey();
    const busy = cpuMs - this.#cpuMs > passedMs * BUSY_SHARE;
    this.#cpuMs = cpuMs;
    if (progress.excused?.()) return;

    this.#totalMs += passedMs;
    this.#silentMs += passedMs;
    if (progress.cpu && busy) this.noteProgress();
    if (this.#totalMs >= limits.totalMs) return this.#expire({ kind: "timed-out", limitMs: limits.totalMs });
    if (limits.silenceMs === undefined || this.#silentMs < limits.silenceMs || this.#looking) return;
    if (progress.folder) await this.#lookAt(progress.folder);
    if (this.#silentMs >= limits.silenceMs) this.#expire({ kind: "silent", limitMs: limits.silenceMs });
  }

  async #lookAt(folder: string): Promise<void> {
    this.#looking = true;
    const changedAt = await lastChange(folder);
    this.#looking = false;
    if (changedAt <= this.#progressAt) return;
    // The silence is shortened by the time up to the change; if some of that was never counted, it errs on patience.
    this.noteProgress(changedAt, Math.max(0, this.#silentMs - (changedAt - this.#progressAt)));
  }
}

/** By ctime, which no program can set, and which a folder gets when a file in it is deleted. Follows no link. */
async function lastChange(top: string): Promise<number> {
  let last = changeOf(top);
  const folders = [top];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      last = Math.max(last, changeOf(path));
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return last;
}

function changeOf(path: string): number {
  try {
    return lstatSync(path).ctimeMs;
  } catch {
    return 0;
  }
}

import { lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { exitStatusOfError } from "./exit-status.ts";
import type { ExitStatus, ProcessSpec } from "./process.ts";

const TICK_MAX_MS = 1000;
// An idle runtime still wakes for its timers; that is not work.
const BUSY_CPU_FRACTION = 0.03;

/** Enforces one process's time limits. It adds up time tick by tick, so that a suspended machine uses little of it. */
export class Watchdog {
  readonly #spec: ProcessSpec;
  readonly #sampleTree: () => number;
  readonly #expire: (exit: ExitStatus) => void;
  readonly #tickMs: number;
  readonly #timer: NodeJS.Timeout;
  #tickedAt = performance.now();
  #totalMs = 0;
  #silentMs = 0;
  /** Wall-clock time, because it is compared with file times. */
  #progressAt = Date.now();
  #cpuMs = 0;
  #hasOutput = false;
  #scanning = false;

  /** `sampleTree` is called at each tick, and returns the CPU time of the process and its descendants. */
  constructor(spec: ProcessSpec, sampleTree: () => number, expire: (exit: ExitStatus) => void) {
    this.#spec = spec;
    this.#sampleTree = sampleTree;
    this.#expire = expire;
    const { totalMs, silenceMs = totalMs } = spec.limits;
    this.#tickMs = Math.max(10, Math.min(TICK_MAX_MS, totalMs / 5, silenceMs / 5));
    this.#timer = setInterval(() => this.#tick().catch((error) => expire(exitStatusOfError(error))), this.#tickMs);
  }

  /** The process has printed something. */
  noteProgress(): void {
    this.#hasOutput = true;
    if (!this.#spec.progress?.judge) this.#resetSilence();
  }

  #resetSilence(at = Date.now(), silentMs = 0): void {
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
    const elapsedMs = Math.min(now - this.#tickedAt, 2 * this.#tickMs);
    this.#tickedAt = now;
    const cpuMs = this.#sampleTree();
    const busy = cpuMs - this.#cpuMs > elapsedMs * BUSY_CPU_FRACTION;
    this.#cpuMs = cpuMs;
    if (progress.isPaused?.()) return;

    this.#totalMs += elapsedMs;
    this.#silentMs += elapsedMs;
    const seen = { output: this.#hasOutput, cpu: Boolean(progress.cpu) && busy };
    this.#hasOutput = false;
    if (progress.judge ? progress.judge(seen) : seen.cpu) this.#resetSilence();
    if (this.#totalMs >= limits.totalMs) return this.#expire({ kind: "timed-out", limitMs: limits.totalMs });
    if (limits.silenceMs === undefined || this.#silentMs < limits.silenceMs || this.#scanning) return;
    if (progress.folder) await this.#scanFolder(progress.folder);
    if (this.#silentMs >= limits.silenceMs) this.#expire({ kind: "silent", limitMs: limits.silenceMs });
  }

  async #scanFolder(folder: string): Promise<void> {
    this.#scanning = true;
    const changedAt = await findLatestChange(folder);
    this.#scanning = false;
    if (changedAt <= this.#progressAt) return;
    // Count silence only from the change. If the machine slept before it, this subtracts too much, which is the safe
    // side.
    this.#resetSilence(changedAt, Math.max(0, this.#silentMs - (changedAt - this.#progressAt)));
  }
}

/**
 * The latest ctime under a folder: no program can set it, and deleting a file updates its folder's. Links are not
 * followed. Not a recursive `readdir`, which fails as a whole if one folder vanishes or is unreadable.
 */
async function findLatestChange(top: string): Promise<number> {
  let last = readChangeTime(top);
  const folders = [top];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      last = Math.max(last, readChangeTime(path));
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return last;
}

function readChangeTime(path: string): number {
  try {
    return lstatSync(path).ctimeMs;
  } catch {
    return 0;
  }
}

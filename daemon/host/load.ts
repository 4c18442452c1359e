import { cpus, freemem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../common/log.ts";
import { diskShortage } from "../../lanes/disk.ts";

const LEAST_MEMORY_MB = 500;
const SPARE_MEMORY_MB = 2000;
const SPARE_CORES = 0.5;
/** How long a measurement that found spare room stays valid. */
const SPARE_ROOM_MS = 160;

/** macOS counts its file cache as used, so its figure says nothing about room. */
const freeMemoryMb = (): number => (process.platform === "darwin" ? Number.POSITIVE_INFINITY : freemem() / 2 ** 20);
const idleCpuMs = (): number => cpus().reduce((sum, cpu) => sum + cpu.times.idle, 0);

/** Says so if memory or the folder's disk is too short for new work. */
export function resourceShortage(folder: string): string | undefined {
  const freeMb = Math.floor(freeMemoryMb());
  return freeMb < LEAST_MEMORY_MB
    ? `Only ${freeMb} MB of memory is free; new work needs ${LEAST_MEMORY_MB}`
    : diskShortage(folder);
}

export interface LoadReading {
  /** Until this time, the machine has room for one more run whose result may be thrown away. */
  readonly hasRoomUntil: number;
  /** How many measurements in a row have found it busy. */
  readonly busySamples: number;
}

/** Measures whether the machine has cores and memory to spare for speculative gate runs. */
export class LoadMonitor implements LoadReading {
  hasRoomUntil = 0;
  busySamples = 0;

  async measure(durationMs: number, signal: AbortSignal): Promise<void> {
    const idleBefore = idleCpuMs();
    const startedAt = performance.now();
    await sleep(durationMs, undefined, { signal });
    const idleCores = (idleCpuMs() - idleBefore) / (performance.now() - startedAt);
    const hasRoom = idleCores >= SPARE_CORES && freeMemoryMb() > SPARE_MEMORY_MB;
    log.debug({ idleCores, hasRoom }, "load measured");
    this.busySamples = hasRoom ? 0 : this.busySamples + 1;
    this.hasRoomUntil = hasRoom ? Date.now() + SPARE_ROOM_MS : 0;
  }

  /** A gate run has started, so earlier measurements no longer apply. */
  reset(): void {
    this.hasRoomUntil = 0;
    this.busySamples = 0;
  }
}

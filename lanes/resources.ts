import { statfsSync } from "node:fs";
import { cpus, freemem } from "node:os";

const MB = 2 ** 20;
const LEAST_DISK_MB = 200;
const LEAST_MEMORY_MB = 500;
const SPARE_MEMORY_MB = 2000;
const SPARE_CORES = 0.5;

/** macOS counts its file cache as used, so its figure says nothing about room. */
const freeMemoryMb = (): number => (process.platform === "darwin" ? Number.POSITIVE_INFINITY : freemem() / MB);

export function diskShortage(folder: string): string | undefined {
  const { bavail, bsize } = statfsSync(folder);
  const freeMb = Math.floor((bavail * bsize) / MB);
  return freeMb < LEAST_DISK_MB
    ? `Only ${freeMb} MB of disk is free for ${folder}; new work needs ${LEAST_DISK_MB}`
    : undefined;
}

/** Why new work should wait, if it should. */
export function shortage(folder: string): string | undefined {
  const freeMb = Math.floor(freeMemoryMb());
  return freeMb < LEAST_MEMORY_MB
    ? `Only ${freeMb} MB of memory is free; new work needs ${LEAST_MEMORY_MB}`
    : diskShortage(folder);
}

/** Starts measuring. The function returned says whether there has been room since for work that may be thrown away. */
export function measureSpareRoom(): () => boolean {
  const idleMs = () => cpus().reduce((sum, cpu) => sum + cpu.times.idle, 0);
  const [idleBefore, startedAt] = [idleMs(), performance.now()];
  return () =>
    freeMemoryMb() > SPARE_MEMORY_MB && (idleMs() - idleBefore) / (performance.now() - startedAt) >= SPARE_CORES;
}

import { statfsSync } from "node:fs";

const LEAST_DISK_MB = 200;

/** Says so if the folder's disk is nearly full. */
export function diskShortage(folder: string): string | undefined {
  const { bavail, bsize } = statfsSync(folder);
  const freeMb = Math.floor((bavail * bsize) / 2 ** 20);
  return freeMb < LEAST_DISK_MB
    ? `Only ${freeMb} MB of disk is free for ${folder}; new work needs ${LEAST_DISK_MB}`
    : undefined;
}

import { constants } from "node:fs";
import { lstat, open, readdir, realpath, rm } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { OUTPUT_LIMIT_MB } from "../process/output.ts";

const BYTES_MAX = OUTPUT_LIMIT_MB * 2 ** 20;

/** Removes the report at `junit`, or the *.xml in it if it is a folder. Of a link, only the link goes. */
export async function removeTestReport(folder: string, junit: string): Promise<void> {
  for (const file of await reportFiles(folder, junit)) await rm(file, { force: true });
}

/** The texts of the report. None if they are too large, since a part would look as if tests had gone. */
export async function readReport(folder: string, junit: string): Promise<string[]> {
  const texts: string[] = [];
  let bytesLeft = BYTES_MAX;
  for (const file of await reportFiles(folder, junit)) {
    const { size } = await lstat(file);
    bytesLeft -= size;
    if (bytesLeft < 0) return [];
    texts.push(await readRegularFile(file));
  }
  return texts;
}

/** Anything else reads as empty: a link, a pipe that would never end, a missing or oversized file. */
export async function readRegularFile(path: string): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => {});
  if (!file) return "";
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size === 0 || stats.size > BYTES_MAX) return "";
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(stats.size));
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

// The code under test wrote the worktree and this runs outside its sandbox, so no link may lead out of it.
async function reportFiles(folder: string, junit: string): Promise<string[]> {
  const top = await realpath(folder).catch(() => {});
  if (!top) return [];
  const named = join(top, junit);
  const parent = await realpath(dirname(named)).catch(() => {});
  if (!parent) return [];
  const path = join(parent, basename(named));
  if (!(path + sep).startsWith(top + sep)) return [];
  const stats = await lstat(path).catch(() => {});
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return (await readdir(path, { withFileTypes: true }))
    .filter((entry) => entry.name.endsWith(".xml") && !entry.isDirectory())
    .map((entry) => join(path, entry.name))
    .sort();
}

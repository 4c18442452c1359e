import { posix } from "node:path";
import { readBun, readNpm, readPnpm, readYarn } from "./javascript.ts";
import type { Lockfile } from "./lockfile.ts";
import { readComposer, readGemfileLock, readGoSum, readToml } from "./others.ts";
import { splitComments } from "./syntax.ts";

const READERS = new Map<string, (text: string) => Lockfile | Promise<Lockfile>>([
  ["package-lock.json", readNpm],
  ["npm-shrinkwrap.json", readNpm],
  ["pnpm-lock.yaml", readPnpm],
  ["yarn.lock", readYarn],
  ["bun.lock", readBun],
  ["Cargo.lock", readToml],
  ["uv.lock", readToml],
  ["poetry.lock", readToml],
  ["go.sum", readGoSum],
  ["go.work.sum", readGoSum],
  ["Gemfile.lock", readGemfileLock],
  ["composer.lock", readComposer],
]);

export const isNamedAsLockfile = (path: string): boolean => READERS.has(posix.basename(path));

/** Returns `undefined` unless the whole text is in the format that the file's name promises. */
export async function readLockfile(path: string, text: string): Promise<Lockfile | undefined> {
  if (text === "") return { entries: [], rest: {} };
  const { comments, body } = splitComments(text);
  try {
    const lockfile = await READERS.get(posix.basename(path))?.(body);
    if (!lockfile || "#" in lockfile.rest) return undefined;
    return comments.length > 0 ? { ...lockfile, rest: { "#": comments, ...lockfile.rest } } : lockfile;
  } catch {
    return undefined;
  }
}

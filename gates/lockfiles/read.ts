import { posix } from "node:path";
import { readBun, readNpm, readPnpm, readYarn } from "./javascript.ts";
import type { Lockfile } from "./lockfile.ts";
import { readComposer, readGemfileLock, readGoSum, readToml } from "./others.ts";
import { refuse, splitComments } from "./syntax.ts";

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

/** Throws unless the whole text is in the format that the file's name promises. */
export async function readLockfile(path: string, text: string): Promise<Lockfile> {
  if (text === "") return { entries: [], rest: {} };
  const { comments, body } = splitComments(text);
  const read = READERS.get(posix.basename(path)) ?? refuse("an unknown name");
  const { entries, rest } = await read(body);
  if ("#" in rest) refuse("a key that stands for comments here");
  return { entries, rest: comments.length > 0 ? { "#": comments, ...rest } : rest };
}

import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { makePrivateFolder } from "../../config/paths.ts";
import type { Access } from "../process/process.ts";
import { isFile } from "../process/programs.ts";

/**
 * Reopens a CLI's own folder, where it keeps conversations and renews its login. `guarded` names what the CLI would
 * run or obey in the owner's next session, outside any sandbox; those stay read-only.
 */
export function openOwnFolder(folder: string, guarded: string[]): Access {
  makePrivateFolder(folder);
  return { writable: [folder], readable: guarded.map((name) => join(folder, name)) };
}

/** A CLI's JSON file, or nothing if it is absent or unreadable. */
export function readJson<Shape>(file: string): Shape | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The entries of a CLI's record of a conversation. A kill can leave the last line torn. */
export async function* readJsonLines<Entry>(file: string | undefined): AsyncGenerator<Entry> {
  if (!file || !isFile(file)) return;
  for await (const line of createInterface({ input: createReadStream(file) })) {
    try {
      if (line.startsWith("{")) yield JSON.parse(line);
    } catch {}
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

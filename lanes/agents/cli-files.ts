import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../../config/paths.ts";
import type { Access } from "../process/process.ts";

/**
 * Creates a CLI's home folder, and returns sandbox access to it: the CLI keeps conversations and renews its login
 * there. `readOnlyEntries` are what the CLI would run or obey in the owner's next session, outside any sandbox.
 */
export function prepareCliHome(folder: string, readOnlyEntries: string[]): Access {
  makePrivateFolder(folder);
  return { writable: [folder], readable: readOnlyEntries.map((name) => join(folder, name)) };
}

/** Returns `undefined` if the file is absent or unreadable. */
export function readJson<Shape>(file: string): Shape | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) ?? undefined;
  } catch {
    return undefined;
  }
}

export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

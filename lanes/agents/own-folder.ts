import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Access } from "../process/process.ts";
import type { Call } from "./agent.ts";

/**
 * Reopens a CLI's own folder, where it keeps conversations and renews its login. `guarded` names what the CLI would
 * run or obey in the owner's next session, outside any sandbox; those stay read-only. A name that ends in `/` is a folder.
 */
export function openOwnFolder({ sandbox }: Call, folder: string, guarded: string[]): Access {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!sandbox.confines) return {};
  const readable = guarded.map((name) => {
    const path = join(folder, name).replace(/\/$/, "");
    // Only what exists can be made read-only, and a builder could create the rest.
    if (existsSync(path)) return path;
    mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(path, name.endsWith(".json") ? "{}\n" : "", { flag: "a" });
    return path;
  });
  return { writable: [folder], readable };
}

/** A CLI's JSON file, or nothing if it is absent or unreadable. */
export function readJson<Shape>(file: string): Shape | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) ?? undefined;
  } catch {
    return undefined;
  }
}

import { join } from "node:path";
import type { Paths } from "../config/paths.ts";
import { makePrivateFolder } from "../config/paths.ts";
import { openDatabase, sqliteCode } from "../ledger/database.ts";

/** Long enough to outwait a command that writes the ledger while no daemon runs. */
const WAIT_MS = 1000;

/**
 * Makes this process the repository's one writer, and returns a function that unlocks; nothing if another is.
 * It is SQLite's file lock, which the system drops when its holder dies, so it is never stale.
 */
export function takeLock({ state }: Paths): (() => void) | undefined {
  makePrivateFolder(state);
  const database = openDatabase(join(state, "daemon.lock"), { timeout: WAIT_MS });
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => database.close();
  } catch (error) {
    database.close();
    if (sqliteCode(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

import { existsSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { Failure, messageOf } from "../common/errors.ts";
import { ensureRecords } from "./records/store.ts";
import { formatOf, migrate } from "./schema/migrations.ts";

export const sqliteCode = (error: unknown): string => (error instanceof Sqlite.SqliteError ? error.code : "");
export const isCorruption = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCode(error));

export function openDatabase(file: string, options?: Sqlite.Options): Database {
  try {
    return new Sqlite(file, options);
  } catch (error) {
    if (!/bindings file|NODE_MODULE_VERSION|did not self-register|\.node\b/.test(messageOf(error))) throw error;
    const folder = dirname(createRequire(import.meta.url).resolve("better-sqlite3/package.json"));
    throw new Failure(
      `The SQLite addon is not built for Node ${process.version}. Run: npm run install --prefix "${folder}"`,
    );
  }
}

export function openForWriting(file: string): Database {
  const database = openDatabase(file);
  try {
    migrate(database);
    database.pragma("journal_mode = WAL");
    // In WAL mode this loses nothing to a kill, and only the last moments to a power cut.
    database.pragma("synchronous = NORMAL");
    // The writer appends, and would fill the addon's 16 MB of cache with pages that it never reads again.
    database.pragma("cache_size = -1000");
    ensureRecords(database, "main");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Never writes the file, which an older daemon may be using. A ledger that does not exist yet reads as an empty one. */
export function openForReading(file: string): Database {
  if (!existsSync(file)) return openForWriting(":memory:");
  const database = openDatabase(file, { readonly: true });
  if (formatOf(database) === 0) {
    database.close();
    return openForWriting(":memory:");
  }
  ensureRecords(database, "temp");
  return database;
}

/** Renames a ledger, with its journal, and returns the new name. */
export function setAside(file: string): string {
  const keptAs = `${file}.corrupt-${new Date().toISOString().replaceAll(":", "-")}`;
  for (const part of ["", "-wal", "-shm"]) if (existsSync(file + part)) renameSync(file + part, keptAs + part);
  return keptAs;
}

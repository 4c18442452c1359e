import type { Database } from "better-sqlite3";
import { UserError } from "../../common/errors.ts";
import { SUMMARIES } from "./summaries.ts";
import { VIEWS } from "./views.ts";

/** A query must use these very words for SQLite to choose the index. */
export const IS_ESTIMATED = "json_extract(detail, '$.estimated')";

/** One entry per format version. A released entry is never edited: add the next. */
const MIGRATIONS = [
  `CREATE TABLE events (
     seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL,
     task TEXT, attempt INTEGER, lane INTEGER, agent TEXT, model TEXT, duration_ms INTEGER,
     input_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER, cost_usd REAL,
     commit_id TEXT, log_file TEXT, detail TEXT NOT NULL
   );
   CREATE INDEX events_by_task ON events (task) WHERE task IS NOT NULL;
   CREATE INDEX events_by_kind ON events (kind, at);
   CREATE INDEX events_by_lane ON events (lane, at, kind) WHERE kind IN ('build.started', 'work.kept');
   CREATE INDEX failures_by_topic ON events (json_extract(detail, '$.topic'), at) WHERE kind = 'task.failed';
   CREATE TRIGGER events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
   CREATE TRIGGER events_remain BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;

   CREATE TABLE task_records (id TEXT PRIMARY KEY, phase TEXT NOT NULL, updated_at INTEGER NOT NULL, record TEXT NOT NULL);
   CREATE INDEX task_records_by_phase ON task_records (phase, updated_at);
   CREATE TABLE factory_record (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
   CREATE TABLE gate_outcomes (key TEXT, outcome TEXT, PRIMARY KEY (key, outcome)) WITHOUT ROWID;
   ${SUMMARIES}
   ${VIEWS}`,
  // From format 2 on, records/store.ts builds these from the events, and their fields are not part of the format.
  "DROP TABLE task_records; DROP TABLE factory_record;",
  // The summaries of format 1 have no column for these. Queries find the same rows without the indexes, only slower.
  `CREATE INDEX estimated_calls ON events (kind, at, task) WHERE ${IS_ESTIMATED};
   CREATE INDEX builder_runs ON events (task) WHERE kind = 'build.started';`,
];

export const FORMAT_VERSION = MIGRATIONS.length;

export function formatOf(database: Database): number {
  const version = database.pragma("user_version", { simple: true }) as number;
  if (version <= FORMAT_VERSION) return version;
  throw new UserError(
    `${database.name} has format ${version}, and this Nightmill knows formats up to ${FORMAT_VERSION}. Upgrade Nightmill.`,
  );
}

export function migrate(database: Database): void {
  const upgrade = database.transaction(() => {
    for (const migration of MIGRATIONS.slice(formatOf(database))) database.exec(migration);
    database.pragma(`user_version = ${FORMAT_VERSION}`);
  });
  if (formatOf(database) < FORMAT_VERSION) upgrade.immediate();
}

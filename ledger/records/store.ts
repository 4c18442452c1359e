import type { Database } from "better-sqlite3";
import { type Event, type EventRow, eventOf } from "../events/event.ts";
import { type FactoryRecord, newFactory } from "./factory.ts";
import { foldFactory } from "./fold-factory.ts";
import { foldTask } from "./fold-task.ts";
import { newRecord, type TaskRecord } from "./task.ts";

/** Raise this when a record's fields or a fold change. Stored records of another version are rebuilt from the events. */
export const RECORDS_VERSION = 3;

export const SAVE_TASK = "REPLACE INTO task_records VALUES (:id, :state, :updatedAt, :record)";
export const SAVE_FACTORY = "REPLACE INTO factory_record VALUES (1, ?)";

export function taskRow(record: TaskRecord): Record<string, string | number> {
  return { id: record.id, state: record.state.kind, updatedAt: record.updatedAt, record: JSON.stringify(record) };
}

/** Applies events to the records, and collects the task records that they change. */
export class RecordUpdate {
  factory: FactoryRecord;
  readonly tasks = new Map<string, TaskRecord>();
  readonly #storedTask: (id: string) => TaskRecord | undefined;

  constructor(factory: FactoryRecord, storedTask: (id: string) => TaskRecord | undefined) {
    this.factory = factory;
    this.#storedTask = storedTask;
  }

  apply(event: Event): void {
    this.factory = foldFactory(this.factory, event);
    if (!("task" in event) || !event.task) return;
    const record = this.tasks.get(event.task) ?? this.#storedTask(event.task) ?? newRecord(event.task);
    this.tasks.set(event.task, foldTask(record, event));
  }
}

/**
 * Rebuilds the records from the events, unless they are of this version. A reader may not write the file,
 * so it builds them in the `temp` schema, whose tables hide the stored ones for that connection.
 */
export function ensureRecords(database: Database, schema: "main" | "temp"): void {
  if (storedVersion(database) === RECORDS_VERSION) return;
  database.transaction(() => {
    database.exec(`
      DROP TABLE IF EXISTS ${schema}.task_records;
      DROP TABLE IF EXISTS ${schema}.factory_record;
      DROP TABLE IF EXISTS ${schema}.records_version;
      CREATE TABLE ${schema}.task_records (id TEXT PRIMARY KEY, state TEXT NOT NULL, updated_at INTEGER NOT NULL, record TEXT NOT NULL);
      CREATE INDEX ${schema}.task_records_by_state ON task_records (state, updated_at);
      CREATE TABLE ${schema}.factory_record (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
      CREATE TABLE ${schema}.records_version AS SELECT ${RECORDS_VERSION} AS version;`);
    const update = new RecordUpdate(newFactory(), () => undefined);
    for (const row of database.prepare<[], EventRow>("SELECT * FROM events ORDER BY seq").iterate())
      update.apply(eventOf(row));
    const saveTask = database.prepare(SAVE_TASK);
    for (const record of update.tasks.values()) saveTask.run(taskRow(record));
    database.prepare(SAVE_FACTORY).run(JSON.stringify(update.factory));
  })();
}

function storedVersion(database: Database): unknown {
  const hasTable = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'records_version'").get();
  return hasTable && database.prepare("SELECT version FROM records_version").pluck().get();
}

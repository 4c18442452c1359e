import type { Database, Statement } from "better-sqlite3";
import { Failure } from "../common/errors.ts";
import { isCorruption, openForReading } from "./database.ts";
import { type Event, type EventKind, type EventRow, eventOf } from "./events/event.ts";
import { type FactoryRecord, newFactory } from "./records/factory.ts";
import type { TaskRecord } from "./records/task.ts";
import { type StateKind, UNFINISHED } from "./records/task-state.ts";

/** The state that scheduling rests on. */
export interface Records {
  readonly factory: FactoryRecord;
  task(id: string): TaskRecord | undefined;
  unfinished(): TaskRecord[];
}

/** Reads a ledger. In WAL mode that never blocks the daemon. */
export class LedgerReader implements Records {
  readonly database: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(database: Database) {
    this.database = database;
  }

  get factory(): FactoryRecord {
    return { ...newFactory(), ...this.#records<FactoryRecord>("SELECT record FROM factory_record")[0] };
  }

  task(id: string): TaskRecord | undefined {
    return this.#records<TaskRecord>("SELECT record FROM task_records WHERE id = ?", id)[0];
  }

  unfinished(): TaskRecord[] {
    return this.tasksIn(UNFINISHED);
  }

  /** The tasks in these states, oldest change first. With `most`, only that many of the latest. */
  tasksIn(states: readonly StateKind[], since = 0, most = -1): TaskRecord[] {
    const where = "state IN (SELECT value FROM json_each(?)) AND updated_at >= ?";
    const sql = `SELECT record FROM task_records WHERE ${where} ORDER BY updated_at DESC LIMIT ?`;
    return this.#records<TaskRecord>(sql, JSON.stringify(states), since, most).reverse();
  }

  taskIds(): string[] {
    return this.prepared("SELECT id FROM task_records").pluck().all() as string[];
  }

  /** A task's own events, and the gate runs, pushes and deploys that it was part of. */
  eventsOfTask(task: string): Event[] {
    const shared = `SELECT events.* FROM events, json_each(detail, '$.tasks') AS member
      WHERE kind IN ('gate.started', 'gate.finished', 'gate.reused', 'gate.flaky', 'push.started', 'deploy.finished') AND member.value = :task
        AND at BETWEEN (SELECT min(at) FROM own) AND (SELECT max(at) FROM own) + 86400000`;
    const sql = `WITH own AS (SELECT * FROM events WHERE task = :task) SELECT * FROM own UNION ALL ${shared} ORDER BY seq`;
    return this.events(sql, { task });
  }

  /** The last `most` events of one kind after `seq`, oldest first. */
  latest<Kind extends EventKind>(kind: Kind, most: number, afterSeq = 0): Event<Kind>[] {
    const sql = "SELECT * FROM events WHERE kind = ? AND seq > ? ORDER BY at DESC, seq DESC LIMIT ?";
    return this.events<Kind>(sql, kind, afterSeq, most).reverse();
  }

  events<Kind extends EventKind = EventKind>(sql: string, ...values: unknown[]): Event<Kind>[] {
    return (this.prepared(sql).all(...values) as EventRow[]).map((row) => eventOf<Kind>(row));
  }

  prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  close(): void {
    this.database.close();
  }

  #records<Stored>(sql: string, ...values: unknown[]): Stored[] {
    return (
      this.prepared(sql)
        .pluck()
        .all(...values) as string[]
    ).map((record) => JSON.parse(record));
  }
}

export async function readLedger<Result>(
  file: string,
  read: (ledger: LedgerReader) => Result,
): Promise<Awaited<Result>> {
  let ledger: LedgerReader | undefined;
  try {
    ledger = new LedgerReader(openForReading(file));
    // One transaction gives one consistent view, and spares each lookup its own lock.
    ledger.database.exec("BEGIN");
    return await read(ledger);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    throw new Failure(`${file} is corrupt. \`nightmill run\` sets it aside and learns from git what has landed.`);
  } finally {
    ledger?.close();
  }
}

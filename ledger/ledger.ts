import type { Database } from "better-sqlite3";
import { messageOf } from "../common/errors.ts";
import { isCorruption, openForWriting, setAside, sqliteCode } from "./database.ts";
import { COLUMNS, type Event, type NewEvent, rowOf } from "./events/event.ts";
import { LedgerReader } from "./reader.ts";
import type { FactoryRecord } from "./records/factory.ts";
import { foldFactory } from "./records/fold-factory.ts";
import { foldTask } from "./records/fold-task.ts";
import { ENDED, newRecord, type TaskRecord } from "./records/task.ts";

const FIELDS = ["at", "kind", "detail", ...Object.values(COLUMNS)];
const INSERT_EVENT = `INSERT INTO events (${FIELDS.join()}) VALUES (${FIELDS.map((field) => `:${field}`).join()})`;

/** The ledger as its one writer holds it. The caller must have the repository's lock. */
export class Ledger extends LedgerReader {
  readonly #tasks = new Map<string, TaskRecord | undefined>();
  readonly #unfinished: Map<string, TaskRecord>;
  readonly #listeners = new Set<(event: Event) => void>();
  readonly #store: (events: NewEvent[], tasks: Map<string, TaskRecord>) => [Event[], FactoryRecord];
  #factory: FactoryRecord;

  static open(file: string): Ledger {
    let database: Database | undefined;
    try {
      database = openForWriting(file);
      return new Ledger(database);
    } catch (error) {
      database?.close();
      if (!isCorruption(error)) throw error;
      return Ledger.replace(file, messageOf(error));
    }
  }

  /** Sets a corrupt ledger aside and starts another. */
  static replace(file: string, reason: string): Ledger {
    const keptAs = setAside(file);
    const ledger = new Ledger(openForWriting(file));
    ledger.append({ kind: "ledger.replaced", reason, keptAs });
    return ledger;
  }

  private constructor(database: Database) {
    super(database);
    this.#factory = super.factory;
    this.#unfinished = new Map(super.unfinished().map((record) => [record.id, record]));
    this.#store = database.transaction((events, tasks) => this.#write(events, tasks));
  }

  override get factory(): FactoryRecord {
    return this.#factory;
  }

  override task(id: string): TaskRecord | undefined {
    if (!this.#tasks.has(id)) this.#tasks.set(id, super.task(id));
    return this.#tasks.get(id);
  }

  override unfinished(): TaskRecord[] {
    return [...this.#unfinished.values()];
  }

  /** Records all of the events or, if it throws, none. */
  append(...events: NewEvent[]): void {
    this.appendAll(events);
  }

  /** For what is worth having, but not worth failing a step for. */
  tryAppend(event: NewEvent): void {
    try {
      this.append(event);
    } catch (error) {
      if (!sqliteCode(error)) throw error;
    }
  }

  appendAll(events: NewEvent[]): void {
    if (events.length === 0) return;
    const tasks = new Map<string, TaskRecord>();
    const [stored, factory] = this.#store(events, tasks);
    this.#factory = factory;
    for (const [id, record] of tasks) {
      this.#tasks.set(id, record);
      if (ENDED.includes(record.phase)) this.#unfinished.delete(id);
      else this.#unfinished.set(id, record);
    }
    for (const event of stored) for (const listener of this.#listeners) listener(event);
  }

  /** Returns a function that ends the listening. */
  listen(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The first answer that `answerTo` gives to a coming event; nothing if `signal` fires first. */
  until<Answer>(answerTo: (event: Event) => Answer | undefined, signal: AbortSignal): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const finish = (answer?: Answer) => {
        stopListening();
        resolve(answer);
      };
      const stopListening = this.listen((event) => {
        const answer = answerTo(event);
        if (answer !== undefined) finish(answer);
      });
      if (signal.aborted) finish();
      else signal.addEventListener("abort", () => finish(), { once: true });
    });
  }

  /** Frees the records that were read since the last call; those still asked for are read again. */
  clearCache(): void {
    this.#tasks.clear();
  }

  hasGateOutcome(key: string, outcome: "passed" | "failed"): boolean {
    return this.prepared("SELECT 1 FROM gate_outcomes WHERE key = ? AND outcome = ?").get(key, outcome) !== undefined;
  }

  #write(events: NewEvent[], tasks: Map<string, TaskRecord>): [Event[], FactoryRecord] {
    const at = Date.now();
    let factory = this.#factory;
    const stored = events.map((unsaved) => {
      const seq = Number(this.prepared(INSERT_EVENT).run(rowOf(unsaved, at)).lastInsertRowid);
      const event: Event = { ...unsaved, seq, at };
      factory = foldFactory(factory, event);
      if ("task" in event && event.task) {
        tasks.set(event.task, foldTask(tasks.get(event.task) ?? this.task(event.task) ?? newRecord(event.task), event));
      }
      if (event.kind === "gate.finished") {
        this.prepared("INSERT OR IGNORE INTO gate_outcomes VALUES (?, ?)").run(event.key, event.outcome);
      }
      return event;
    });
    for (const record of tasks.values()) {
      this.prepared("REPLACE INTO task_records VALUES (?, ?, ?, ?)").run(
        record.id,
        record.phase,
        at,
        JSON.stringify(record),
      );
    }
    if (factory !== this.#factory)
      this.prepared("REPLACE INTO factory_record VALUES (1, ?)").run(JSON.stringify(factory));
    return [stored, factory];
  }
}

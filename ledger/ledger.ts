import type { Database } from "better-sqlite3";
import { messageOf } from "../common/errors.ts";
import { isCorruption, openForWriting, setAside, sqliteCode } from "./database.ts";
import { COLUMNS, type Event, maskEvent, type NewEvent, rowOf } from "./events/event.ts";
import { LedgerReader } from "./reader.ts";
import type { FactoryRecord } from "./records/factory.ts";
import { RecordUpdate, SAVE_FACTORY, SAVE_TASK, taskRow } from "./records/store.ts";
import type { TaskRecord } from "./records/task.ts";
import { hasEnded } from "./records/task-state.ts";
import { withRevertedLines } from "./reverted-lines.ts";

const FIELDS = ["at", "kind", "detail", ...Object.values(COLUMNS)];
const INSERT_EVENT = `INSERT INTO events (${FIELDS.join()}) VALUES (${FIELDS.map((field) => `:${field}`).join()})`;

/** Appends to the ledger, and keeps the records in memory. The caller must have the repository's lock. */
export class Ledger extends LedgerReader {
  readonly #tasks = new Map<string, TaskRecord | undefined>();
  readonly #unfinished: Map<string, TaskRecord>;
  readonly #listeners = new Set<(event: Event) => void>();
  readonly #store: (events: NewEvent[], update: RecordUpdate) => Event[];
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
    this.#store = database.transaction((events, update) => this.#write(events, update));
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
    const update = new RecordUpdate(this.#factory, (id) => this.task(id));
    const stored = this.#store(
      events.flatMap((event) => withRevertedLines(event, this)),
      update,
    );
    this.#factory = update.factory;
    for (const [id, record] of update.tasks) {
      this.#tasks.set(id, record);
      if (hasEnded(record.state.kind)) this.#unfinished.delete(id);
      else this.#unfinished.set(id, record);
    }
    for (const event of stored) for (const listener of this.#listeners) listener(event);
  }

  /** Returns a function that removes the listener. */
  listen(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Waits for an event that `answerTo` returns something for. Resolves with nothing if `signal` fires first. */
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

  /** Frees the cached task records. Those still in use are read again. */
  clearCache(): void {
    this.#tasks.clear();
  }

  hasGateOutcome(key: string, outcome: "passed" | "failed" | "flaky"): boolean {
    return this.prepared("SELECT 1 FROM gate_outcomes WHERE key = ? AND outcome = ?").get(key, outcome) !== undefined;
  }

  #write(events: NewEvent[], update: RecordUpdate): Event[] {
    const at = Date.now();
    const stored = events.map(maskEvent).map((unsaved) => {
      const seq = Number(this.prepared(INSERT_EVENT).run(rowOf(unsaved, at)).lastInsertRowid);
      const event: Event = { ...unsaved, seq, at };
      update.apply(event);
      this.#updateGateCache(event);
      return event;
    });
    for (const record of update.tasks.values()) this.prepared(SAVE_TASK).run(taskRow(record));
    if (update.factory !== this.#factory) this.prepared(SAVE_FACTORY).run(JSON.stringify(update.factory));
    return stored;
  }

  /** A failure takes back an earlier pass, and only `gate.confirmed` takes back a failure. */
  #updateGateCache(event: Event): void {
    const add = (key: string, outcome: string) =>
      this.prepared("INSERT OR IGNORE INTO gate_outcomes VALUES (?, ?)").run(key, outcome);
    const clear = (key: string, outcome: string) =>
      this.prepared("DELETE FROM gate_outcomes WHERE key = ? AND outcome = ?").run(key, outcome);
    if (event.kind === "gate.flaky" && event.key) add(event.key, "flaky");
    if (event.kind === "gate.confirmed") clear(event.key, "failed");
    if (
      event.kind === "gate.confirmed" ||
      (event.kind === "gate.finished" && event.outcome === "passed" && !event.provisional)
    )
      add(event.key, "passed");
    if (event.kind === "gate.finished" && event.outcome === "failed") {
      clear(event.key, "passed");
      add(event.key, "failed");
    }
  }
}

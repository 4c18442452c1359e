import { maskSecrets } from "../../common/secrets.ts";
import type { AgentEvent } from "./agent.ts";
import type { FactoryEvent } from "./factory.ts";
import type { ResearchEvent } from "./research.ts";
import type { SplitEvent } from "./split.ts";
import type { TaskEvent } from "./task.ts";

export type NewEvent = TaskEvent | FactoryEvent | AgentEvent | ResearchEvent | SplitEvent;
export type EventKind = NewEvent["kind"];

/** An event as stored. `at` is in epoch milliseconds. */
export type Event<Kind extends EventKind = EventKind> = NewEvent & { kind: Kind; seq: number; at: number };

/** Fields with a column of their own; the rest of an event is JSON in `detail`. */
export const COLUMNS = {
  task: "task",
  attempt: "attempt",
  lane: "lane",
  agent: "agent",
  model: "model",
  durationMs: "duration_ms",
  inputTokens: "input_tokens",
  cachedTokens: "cached_tokens",
  outputTokens: "output_tokens",
  costUsd: "cost_usd",
  commit: "commit_id",
  log: "log_file",
} as const;

export type EventRow = Record<string, string | number | null>;

export function rowOf({ kind, ...fields }: NewEvent, at: number): EventRow {
  const detail: Record<string, unknown> = fields;
  const row: EventRow = { kind, at };
  for (const [field, column] of Object.entries(COLUMNS)) {
    row[column] = (detail[field] as string | number | undefined) ?? null;
    delete detail[field];
  }
  return { ...row, detail: JSON.stringify(detail) };
}

export function eventOf<Kind extends EventKind>(row: EventRow): Event<Kind> {
  const event = { seq: row.seq, at: row.at, kind: row.kind, ...JSON.parse(String(row.detail)) };
  for (const [field, column] of Object.entries(COLUMNS)) if (row[column] !== null) event[field] = row[column];
  return event;
}

/** The fields, at any depth, that hold words from a person, a model or a program. Ids and commits are left as they are. */
const FREE_TEXT = new Set(
  `reason evidence title text report question lesson note claim tail gate topic explanation
  summary subject details output`.split(/\s+/),
);

/** The event without the secret values that this process knows. */
export function maskEvent(event: NewEvent): NewEvent {
  const text = JSON.stringify(event);
  if (maskSecrets(text) === text) return event;
  return JSON.parse(text, (key, value) =>
    typeof value === "string" && FREE_TEXT.has(key) ? maskSecrets(value) : value,
  );
}

import { HOUR_MS } from "../../common/duration.ts";
import type { EventKind } from "../events/event.ts";
import type { LedgerReader } from "../reader.ts";

/** In epoch milliseconds, both ends included. */
export interface Period {
  from: number;
  to: number;
}

export const IN_PERIOD = "at BETWEEN :from AND :to";

/** The rows of a query that takes `:from` and `:to`. */
export const queryPeriod = <Row>(ledger: LedgerReader, { from, to }: Period, sql: string, more: object = {}): Row[] =>
  ledger.prepared(sql).all({ from, to, ...more }) as Row[];

const EVENING_HOUR = 18;
/** Work that continues into the evening counts as part of the night, from as early as noon. */
const EARLY_START_MS = 6 * HOUR_MS;
/** A longer gap than this separates afternoon work from the night. */
const BREAK_MS = HOUR_MS;
const WORK_EVENTS: EventKind[] = [
  "daemon.started",
  "window.opened",
  "build.started",
  "build.finished",
  "job.started",
  "push.started",
];

/**
 * The latest night with any work: from its first work after 18:00 until now. It goes by the clock and not by the
 * daemon's starts, so a restart, a wait for quota and a retry in the morning are all part of the same night.
 */
export function findLastNight(ledger: LedgerReader, now: number): Period {
  const workBetween = (end: "min" | "max", from: number, to: number): number | null =>
    ledger
      .prepared(
        `SELECT ${end}((SELECT ${end}(at) FROM events WHERE kind = value AND at BETWEEN ? AND ?)) FROM json_each(?)`,
      )
      .pluck()
      .get(from, to, JSON.stringify(WORK_EVENTS)) as number | null;
  const evening = eveningBefore(workBetween("max", 0, now) ?? now);
  let from = workBetween("min", evening, now) ?? evening;
  for (;;) {
    const earlier = workBetween("min", Math.max(from - BREAK_MS, evening - EARLY_START_MS), from - 1);
    if (earlier === null) return { from, to: now };
    from = earlier;
  }
}

function eveningBefore(time: number): number {
  const date = new Date(time);
  if (date.getHours() < EVENING_HOUR) date.setDate(date.getDate() - 1);
  return date.setHours(EVENING_HOUR, 0, 0, 0);
}

export const firstEventAt = (ledger: LedgerReader): number | undefined =>
  ledger.prepared("SELECT at FROM events ORDER BY seq LIMIT 1").pluck().get() as number | undefined;

/** Starts the period no earlier than the first event, so that earlier days do not count as days with no landings. */
export const clampToLedger = (ledger: LedgerReader, { from, to }: Period): Period => ({
  from: Math.max(from, Math.min(firstEventAt(ledger) ?? to, to)),
  to,
});

import { DURATION, parseDurationMs } from "../../common/duration.ts";
import { UserError } from "../../common/errors.ts";
import type { Period } from "../../ledger/queries/period.ts";

export interface PeriodOptions {
  since?: string;
  until?: string;
}

const DATE = /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d))?$/;
const TIME_OF_DAY = /^([01]?\d|2[0-3]):([0-5]\d)$/;

/** The period that the owner asked for, by default from `defaultStart` until now. */
export function resolvePeriod(
  { since, until }: PeriodOptions,
  now: number,
  defaultStart: (to: number) => number,
): Period {
  const to = until === undefined ? now : Math.min(now, parseTime("--until", until, now));
  const from = since === undefined ? defaultStart(to) : since === "all" ? 0 : parseTime("--since", since, now);
  if (from > to) throw new UserError(`--since is "${since}", which is after ${until ?? "now"}. Give an earlier time.`);
  return { from, to };
}

function parseTime(option: string, text: string, now: number): number {
  if (DURATION.test(text)) return Math.max(0, now - parseDurationMs(text));
  const [, hour, minute] = TIME_OF_DAY.exec(text) ?? [];
  if (hour) {
    const date = new Date(now);
    if (date.setHours(Number(hour), Number(minute), 0, 0) > now) date.setDate(date.getDate() - 1);
    return date.getTime();
  }
  const [year = 0, month = 0, day = 0, ...time] = (DATE.exec(text) ?? []).slice(1).map((part) => Number(part ?? 0));
  const date = new Date(year, month - 1, day, ...time);
  // The constructor reads 30 February as a day in March.
  if (date.getMonth() === month - 1 && date.getDate() === day) return date.getTime();
  throw new UserError(
    `${option} is "${text}". Give a time ago (12h, 7d), a time of day (22:00), a date (2027-01-31, or with T22:00)${option === "--since" ? ", or all" : ""}.`,
  );
}

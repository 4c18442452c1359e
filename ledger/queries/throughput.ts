import type { LedgerReader } from "../reader.ts";
import { LANDED } from "./landings.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";
import { computeRate, type Rate } from "./rate.ts";

export interface DayFigures {
  /** The local date, as 2027-01-31. */
  day: string;
  landings: number;
  /** A task that was reverted and landed again counts once. */
  tasks: number;
  code: number;
  tests: number;
  docs: number;
  /** The period covers only some of it. */
  partial: boolean;
}

export interface SubstanceFigures {
  /** `other` is a landing with no contract check: a revert, a merge, or the owner's own `land`. */
  substance: "code" | "tests" | "docs" | "other";
  landings: number;
  lines: number | null;
  /** The share rated worth it, among the landings that the owner rated. */
  worthIt: Rate;
}

const twoDigits = (number: number): string => String(number).padStart(2, "0");
export const formatLocalDate = (date: Date): string =>
  `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;

/** Every day of the period, also those on which nothing landed. */
export function queryDayFigures(ledger: LedgerReader, { from, to }: Period): DayFigures[] {
  const counts = ledger.prepared(
    `SELECT count(*) AS landings, count(DISTINCT task) AS tasks, count(*) FILTER (WHERE substance = 'code') AS code,
       count(*) FILTER (WHERE substance = 'tests') AS tests, count(*) FILTER (WHERE substance = 'docs') AS docs
     FROM efforts WHERE ${IN_PERIOD} AND ${LANDED}`,
  );
  const days: DayFigures[] = [];
  const date = new Date(from);
  for (let start = date.setHours(0, 0, 0, 0); start <= to; start = date.getTime()) {
    const day = formatLocalDate(date);
    const end = date.setHours(24, 0, 0, 0) - 1;
    const row = counts.get({ from: Math.max(from, start), to: Math.min(to, end) }) as Omit<
      DayFigures,
      "day" | "partial"
    >;
    days.push({ day, ...row, partial: start < from || end > to });
  }
  return days;
}

export function querySubstanceFigures(ledger: LedgerReader, period: Period): SubstanceFigures[] {
  const sql = `SELECT iif(substance IN ('code', 'tests', 'docs'), substance, 'other') AS substance, count(*) AS landings,
      sum(added + removed) AS lines, total(worth_it) AS liked, count(worth_it) AS rated
    FROM efforts WHERE ${IN_PERIOD} AND ${LANDED} GROUP BY 1 ORDER BY landings DESC, 1`;
  return queryPeriod<Omit<SubstanceFigures, "worthIt"> & { liked: number; rated: number }>(ledger, period, sql).map(
    ({ liked, rated, ...row }) => ({ ...row, worthIt: computeRate(liked, rated) }),
  );
}

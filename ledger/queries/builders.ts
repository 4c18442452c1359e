import { DAY_MS } from "../../common/duration.ts";
import type { Tier } from "../../config/tiers.ts";
import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";
import { computeRate, type Rate } from "./rate.ts";
import { type Cost, ESTIMATED_CALLS } from "./spend.ts";

/** Figures for the tasks of one tier whose first attempt was by one model, whichever model finished them. */
export interface BuilderFigures {
  tier: Tier;
  model: string;
  /** The tasks that landed or failed an attempt. Counting only what landed would flatter a model that gives up. */
  tasks: number;
  landed: number;
  firstTry: Rate;
  escalated: number;
  /** Includes reviews, and the tasks that never landed. */
  cost: Cost;
  /** Billed and list-price dollars together. Null unless the cost of every call is known. */
  usdPerLanded: number | null;
  lastUsedAt: number;
}

export interface LessonEffect {
  at: number;
  text: string;
  topic: string;
  /** Failures on its topic since it was written, and in the week before. */
  since: number;
  before: number;
  lastFailureAt: number | null;
}

const LESSONS_MAX = 20;
const WEEK_MS = 7 * DAY_MS;

export function queryBuilderFigures(ledger: LedgerReader, period: Period): BuilderFigures[] {
  const sql = `SELECT tier, coalesce(first_model, model) AS model, count(*) AS tasks, count(landing) AS landed,
      total(failures = 0) AS unfailed, sum(escalated) AS escalated, max(at) AS lastUsedAt,
      sum(calls) AS calls, nullif(sum(usd), 0) AS usd, nullif(sum(list_usd), 0) AS listUsd, sum(unpriced) AS unpriced,
      total(estimates) AS estimated
    FROM efforts LEFT JOIN (SELECT task, count(*) AS estimates FROM ${ESTIMATED_CALLS}
      AND at BETWEEN 0 AND :to GROUP BY task) USING (task)
    WHERE ${IN_PERIOD} AND model NOT NULL AND (landing NOT NULL OR failures > 0)
    GROUP BY 1, 2 ORDER BY 1, tasks DESC, 2`;
  type Row = Omit<BuilderFigures, "firstTry" | "cost" | "usdPerLanded"> & Cost & { unfailed: number };
  return queryPeriod<Row>(ledger, period, sql).map(
    ({ unfailed, calls, usd, listUsd, unpriced, estimated, ...row }) => ({
      ...row,
      firstTry: computeRate(unfailed, row.tasks),
      cost: { calls, usd, listUsd, unpriced, estimated },
      usdPerLanded: unpriced === 0 && row.landed > 0 ? ((usd ?? 0) + (listUsd ?? 0)) / row.landed : null,
    }),
  );
}

/** The latest lessons of the period, oldest first. */
export function queryLessonEffects(ledger: LedgerReader, period: Period): LessonEffect[] {
  // A lesson on a recurring infrastructure error has the topic `fault`. Those errors are not `task.failed` events.
  const failures = (what: string, when: string): string =>
    `iif(topic = 'fault', (SELECT ${what} FROM events WHERE kind = 'task.faulted' AND ${when}),
       (SELECT ${what} FROM events INDEXED BY failures_by_topic
        WHERE kind = 'task.failed' AND json_extract(detail, '$.topic') = topic AND ${when}))`;
  const after = "at BETWEEN written AND :to AND seq > lesson";
  const sql = `SELECT written AS at, text, topic, ${failures("count(*)", after)} AS since,
      ${failures("count(*)", `at BETWEEN written - ${WEEK_MS} AND written AND seq < lesson`)} AS before,
      ${failures("max(at)", after)} AS lastFailureAt
    FROM (SELECT seq AS lesson, at AS written, detail ->> 'text' AS text, detail ->> 'topic' AS topic FROM events
      WHERE kind = 'lesson.written' AND ${IN_PERIOD} ORDER BY at DESC, seq DESC LIMIT ${LESSONS_MAX})
    ORDER BY lesson`;
  return queryPeriod(ledger, period, sql);
}

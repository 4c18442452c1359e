import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

/** Why a builder ran, other than for the first time on a task that landed. */
export type ExtraRunCause =
  | "gate"
  | "contract"
  | "review"
  | "conflict"
  | "partial"
  | "question"
  | "retry"
  | "job"
  | "reworded"
  | "agent"
  | "quota"
  | "interrupted"
  | "other"
  | "verified"
  | "not-landed";

/** `runs` is `landings` plus all of `extra`. */
export interface BuilderRuns {
  runs: number;
  /** Only those that a builder worked on. Each has one first run. */
  landings: number;
  perLanding: number | null;
  /** The commonest cause comes first. */
  extra: { cause: ExtraRunCause; runs: number }[];
}

/** What the last event before a run says about why it was needed. With no result, the run before it was cut short. */
const CAUSE = `CASE kind
  WHEN 'task.failed' THEN replace(detail ->> 'stage', 'builder', 'agent')
  WHEN 'task.conflicted' THEN 'conflict'
  WHEN 'task.reworded' THEN 'reworded'
  WHEN 'job.finished' THEN 'job'
  WHEN 'task.retried' THEN 'retry'
  WHEN 'build.started' THEN 'interrupted'
  ELSE CASE detail ->> '$.outcome.kind'
    WHEN 'stopped' THEN 'interrupted'
    WHEN 'out-of-quota' THEN 'quota'
    WHEN 'finished' THEN CASE WHEN detail ->> 'question' NOT NULL THEN 'question'
      WHEN detail ->> 'status' = 'partial' THEN 'partial' ELSE 'other' END
    ELSE 'agent' END
  END`;

const lastBeforeRun = (kinds: string): string =>
  `(SELECT ${CAUSE} FROM events INDEXED BY events_by_task
    WHERE task = runs.task AND seq < runs.seq AND kind IN (${kinds}) ORDER BY seq DESC LIMIT 1)`;

const BUILDS = "'build.started', 'build.finished'";
const SETBACKS = "'task.failed', 'task.conflicted', 'task.reworded', 'job.finished', 'task.retried'";

/** All the runs of the tasks that landed in the period, or were last worked on in it. */
export function queryBuilderRuns(ledger: LedgerReader, period: Period): BuilderRuns {
  // A reader does not migrate an older ledger.
  const hasIndex = ledger.prepared("SELECT 1 FROM sqlite_schema WHERE name = 'builder_runs'").get();
  const starts = `events INDEXED BY ${hasIndex ? "builder_runs" : "events_by_task"}`;
  // A task that was reverted and built again starts anew after its earlier landing.
  const sql = `WITH spans AS MATERIALIZED (
      SELECT task, landing, verified, (SELECT coalesce(max(landing), 0) FROM efforts AS earlier INDEXED BY efforts_by_task
        WHERE earlier.task = efforts.task AND earlier.id < efforts.id) AS since
      FROM efforts WHERE ${IN_PERIOD}),
    runs AS (
      SELECT spans.*, seq FROM spans CROSS JOIN ${starts} ON events.task = spans.task AND kind = 'build.started'
        AND seq > since AND (landing IS NULL OR seq < landing)),
    causes AS MATERIALIZED (
      SELECT task, seq, CASE WHEN landing IS NULL THEN 'not-landed' WHEN verified THEN 'verified'
        WHEN NOT EXISTS (SELECT 1 FROM ${starts}
          WHERE task = runs.task AND kind = 'build.started' AND seq > since AND seq < runs.seq) THEN 'first'
        ELSE ${lastBeforeRun(`${BUILDS}, ${SETBACKS}`)} END AS cause
      FROM runs)
    SELECT iif(cause = 'retry' AND ${lastBeforeRun(BUILDS)} = 'question', 'question', cause) AS cause, count(*) AS runs
    FROM causes AS runs GROUP BY 1 ORDER BY 2 DESC, 1`;
  const rows = queryPeriod<{ cause: ExtraRunCause | "first"; runs: number }>(ledger, period, sql);
  const runs = rows.reduce((sum, row) => sum + row.runs, 0);
  const landings = rows.find(({ cause }) => cause === "first")?.runs ?? 0;
  const extra = rows.flatMap(({ cause, runs }) => (cause === "first" ? [] : { cause, runs }));
  return { runs, landings, perLanding: landings > 0 ? runs / landings : null, extra };
}

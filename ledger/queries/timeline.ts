import type { IdleCause } from "../events/factory.ts";
import type { LedgerReader } from "../reader.ts";
import { readLaneSpans } from "./lane-time.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

/** `other` neither passed nor failed: it ran out of quota, met a conflict, asked a question or was stopped. */
export type TimelineOutcome = "passed" | "failed" | "running" | "other";

export interface TimelineBar extends Period {
  /** `lane 1`, or `gates`, `review`, `jobs` or `deploys`. */
  row: string;
  outcome: TimelineOutcome | "idle";
  /** A task's title, a gate's name or the cause of the idleness. */
  label: string | IdleCause;
  task: string | null;
}

export interface Timeline {
  period: Period;
  stretches: TimelineBar[];
  landings: { at: number; task: string }[];
}

const OFF_LANE_SQL = `
  SELECT CASE kind WHEN 'gate.finished' THEN 'gates' WHEN 'review.finished' THEN 'review'
      WHEN 'job.finished' THEN 'jobs' ELSE 'deploys' END AS row,
    max(:from, at - duration_ms) AS "from", at AS "to", coalesce(task, detail ->> '$.tasks[0]') AS task,
    coalesce(detail ->> 'gate', task, substr(commit_id, 1, 7)) AS label,
    CASE WHEN detail ->> 'purpose' = 'proof' THEN 'other'
      WHEN coalesce(detail ->> 'outcome', detail ->> 'verdict') IN ('passed', 'approved', 'deployed') THEN 'passed'
      WHEN coalesce(detail ->> 'outcome', detail ->> 'verdict') IN ('failed', 'blocked') THEN 'failed' ELSE 'other' END AS outcome
  FROM events WHERE kind IN ('gate.finished', 'review.finished', 'job.finished', 'deploy.finished') AND ${IN_PERIOD}
    AND duration_ms NOT NULL ORDER BY seq`;

/** The outcome of a build or a planner's run is given by the first of these events that follows it. */
const BUILD_SQL = `
  SELECT task, detail ->> 'title' AS label, coalesce((
      SELECT CASE WHEN kind IN ('task.landed', 'task.verified') OR detail ->> 'steps' NOT NULL THEN 'passed'
        WHEN kind = 'task.failed' OR detail ->> 'refusal' NOT NULL THEN 'failed' ELSE 'other' END
      FROM events INDEXED BY events_by_task WHERE task = build.task AND seq > build.seq
        AND kind IN ('task.landed', 'task.verified', 'task.failed', 'build.started', 'split.started', 'split.finished')
        ORDER BY seq LIMIT 1),
    (SELECT iif(state IN ('planning', 'building', 'checking', 'reviewing', 'queued'), 'running', 'other') FROM task_records WHERE id = task)) AS outcome
  FROM events AS build WHERE seq = ?`;

export function queryTimeline(ledger: LedgerReader, period: Period, isDaemonUp: boolean): Timeline {
  const stretches: TimelineBar[] = [];
  const lastByLane = new Map<number, { activity: number | IdleCause; stretch: TimelineBar }>();
  for (const { from, to, lanes, busy, idle } of readLaneSpans(ledger, period.from, period.to, isDaemonUp)) {
    for (let lane = 1; lane <= lanes; lane++) {
      const activity = busy.get(lane) ?? idle.cause;
      const last = lastByLane.get(lane);
      if (last?.activity === activity && last.stretch.to === from) {
        last.stretch.to = to;
        continue;
      }
      const what =
        typeof activity === "number"
          ? (ledger.prepared(BUILD_SQL).get(activity) as Pick<TimelineBar, "task" | "label" | "outcome">)
          : { task: null, label: activity, outcome: "idle" as const };
      const stretch = { row: `lane ${lane}`, from, to, ...what };
      lastByLane.set(lane, { activity, stretch });
      stretches.push(stretch);
    }
  }
  return {
    period,
    stretches: [...stretches, ...queryPeriod<TimelineBar>(ledger, period, OFF_LANE_SQL)],
    landings: queryPeriod(ledger, period, `SELECT at, task FROM efforts WHERE ${IN_PERIOD} AND verified = 0`),
  };
}

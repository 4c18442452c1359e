import type { IdleCause } from "../events/factory.ts";
import type { LedgerReader } from "../reader.ts";

/** Where the lanes' time went, in milliseconds summed over the lanes. */
export interface LaneTime {
  building: number;
  idle: Partial<Record<IdleCause, number>>;
  /** The part of the idle time in which tasks waited for each quota pool. */
  lostByPool: Record<string, number>;
}

/** An interval in which no lane changed its state. */
export interface LaneSpan {
  from: number;
  to: number;
  lanes: number;
  /** Maps each busy lane to the `seq` of the event that began its build or its planner's run. The next span reuses and changes this map. */
  busy: ReadonlyMap<number, number>;
  idle: { cause: IdleCause; pools: string[] };
}

/** The `detail` of a planner's event is its task. */
type LaneEvent = [seq: number, at: number, kind: string, lane: number, detail: string | null];

const BUILD_EVENTS = "'build.started', 'work.kept'";
const BY_LANE = `events INDEXED BY events_by_lane WHERE kind IN (${BUILD_EVENTS})`;
/** The owner can record these while no daemon runs, so they do not show that one was alive. */
const OWNER_EVENTS =
  "'task.retried', 'task.cancelled', 'task.approved', 'split.approved', 'task.rated', 'research.judged', 'factory.paused', 'factory.resumed'";
const NO_WORK: LaneSpan["idle"] = { cause: "no work", pools: [] };

/** Time in which no daemon ran is left out. A daemon that was killed counts as running until its last event. */
export function* readLaneSpans(
  ledger: LedgerReader,
  from: number,
  to: number,
  isDaemonUp: boolean,
): Generator<LaneSpan> {
  const busy = new Map<number, number>();
  const plannerLanes = new Map<string | null, number>();
  let lanes = 0;
  let since = from;
  let idle = NO_WORK;
  function* advanceTo(time: number): Generator<LaneSpan> {
    const until = Math.min(time, to);
    if (lanes > 0 && until > since) yield { from: since, to: until, lanes, busy, idle };
    since = Math.max(since, until);
  }
  const lastDaemonEventBefore = (seq: number): number =>
    ledger
      .prepared(`SELECT at FROM events WHERE seq < ? AND kind NOT IN (${OWNER_EVENTS}) ORDER BY seq DESC LIMIT 1`)
      .pluck()
      .get(seq) as number;

  for (const [seq, at, kind, lane, detail] of readLaneEvents(ledger, from, to)) {
    if (kind === "daemon.started") {
      if (lanes > 0) yield* advanceTo(lastDaemonEventBefore(seq));
      lanes = 0;
      idle = NO_WORK;
      busy.clear();
      plannerLanes.clear();
    }
    yield* advanceTo(at);
    if (kind === "build.started") busy.set(lane, seq);
    else if (kind === "work.kept") busy.delete(lane);
    else if (kind === "split.started") {
      busy.set(lane, seq);
      plannerLanes.set(detail, lane);
    } else if (kind === "split.finished") {
      busy.delete(plannerLanes.get(detail) ?? 0);
      plannerLanes.delete(detail);
    } else if (kind === "daemon.stopped") lanes = 0;
    else if (kind === "lanes.idle") idle = JSON.parse(detail ?? "");
    else lanes = JSON.parse(detail ?? "").lanes;
  }
  if (lanes > 0) yield* advanceTo(isDaemonUp ? to : lastDaemonEventBefore(Number.MAX_SAFE_INTEGER));
}

/** The period's events, plus the few earlier ones that give the state at its start. A full replay could span weeks. */
function readLaneEvents(ledger: LedgerReader, from: number, to: number): LaneEvent[] {
  const since = (events: string): string =>
    `at BETWEEN coalesce((SELECT max(at) FROM ${events} AND at < :from), :from) AND :to`;
  // Most of these are build events, which are read from their index without touching the table.
  const sql = `WITH RECURSIVE lanes (number) AS (
      SELECT 1 UNION ALL SELECT number + 1 FROM lanes WHERE number < (SELECT max(lane) FROM ${BY_LANE}))
    SELECT seq, at, kind, lane, NULL FROM lanes CROSS JOIN ${BY_LANE} AND lane = number AND ${since(`${BY_LANE} AND lane = number`)}
    UNION ALL SELECT seq, at, kind, NULL, detail FROM json_each(:kinds) CROSS JOIN events
      WHERE kind = value AND ${since("events WHERE kind = value")}
    UNION ALL SELECT seq, at, kind, lane, task FROM events
      WHERE kind IN ('split.started', 'split.finished') AND ${since("events WHERE kind = 'daemon.started'")}
    ORDER BY seq`;
  const kinds = JSON.stringify(["daemon.started", "daemon.stopped", "config.reloaded", "lanes.idle"]);
  return ledger.prepared(sql).raw().all({ from, to, kinds }) as LaneEvent[];
}

export function queryLaneTime(ledger: LedgerReader, from: number, to: number, isDaemonUp: boolean): LaneTime {
  const time: LaneTime = { building: 0, idle: {}, lostByPool: {} };
  for (const { lanes, busy, idle, ...span } of readLaneSpans(ledger, from, to, isDaemonUp)) {
    const idleMs = (span.to - span.from) * Math.max(0, lanes - busy.size);
    time.building += (span.to - span.from) * Math.min(lanes, busy.size);
    if (idleMs > 0) time.idle[idle.cause] = (time.idle[idle.cause] ?? 0) + idleMs;
    for (const pool of idle.pools) time.lostByPool[pool] = (time.lostByPool[pool] ?? 0) + idleMs;
  }
  return time;
}

import type { IdleCause } from "../events/factory.ts";
import type { LedgerReader } from "../reader.ts";

/** Where the lanes' time went, in milliseconds summed over the lanes. */
export interface LaneTime {
  building: number;
  idle: Partial<Record<IdleCause, number>>;
  /** The part of the idle time in which tasks waited for each quota pool. */
  lostByPool: Record<string, number>;
}

/** A stretch of time in which the lanes did not change. */
export interface LaneSpan {
  from: number;
  to: number;
  lanes: number;
  /** By lane, the `seq` of the event that began its build. It is only valid until the next span. */
  busy: ReadonlyMap<number, number>;
  idle: { cause: IdleCause; pools: string[] };
}

type Change = [seq: number, at: number, kind: string, lane: number, detail: string | null];

const BUILDS = "'build.started', 'work.kept'";
const BY_LANE = `events INDEXED BY events_by_lane WHERE kind IN (${BUILDS})`;
/** The owner can record these while no daemon runs. */
const ANSWERS =
  "'task.retried', 'task.cancelled', 'task.approved', 'task.rated', 'research.judged', 'factory.paused', 'factory.resumed'";
const NO_WORK: LaneSpan["idle"] = { cause: "no work", pools: [] };

/** Time in which no daemon ran counts for nothing, and a run that was killed ends at its last event. */
export function* laneSpans(ledger: LedgerReader, from: number, to: number, isDaemonUp: boolean): Generator<LaneSpan> {
  const busy = new Map<number, number>();
  let [lanes, since, idle] = [0, from, NO_WORK];
  function* passUntil(time: number): Generator<LaneSpan> {
    const until = Math.min(time, to);
    if (lanes > 0 && until > since) yield { from: since, to: until, lanes, busy, idle };
    since = Math.max(since, until);
  }
  const lastSignBefore = (seq: number): number =>
    ledger
      .prepared(`SELECT at FROM events WHERE seq < ? AND kind NOT IN (${ANSWERS}) ORDER BY seq DESC LIMIT 1`)
      .pluck()
      .get(seq) as number;

  for (const [seq, at, kind, lane, detail] of changesOf(ledger, from, to)) {
    if (kind === "daemon.started") {
      if (lanes > 0) yield* passUntil(lastSignBefore(seq));
      [lanes, idle] = [0, NO_WORK];
      busy.clear();
    }
    yield* passUntil(at);
    if (kind === "build.started") busy.set(lane, seq);
    else if (kind === "work.kept") busy.delete(lane);
    else if (kind === "daemon.stopped") lanes = 0;
    else if (kind === "lanes.idle") idle = JSON.parse(detail ?? "");
    else lanes = JSON.parse(detail ?? "").lanes;
  }
  if (lanes > 0) yield* passUntil(isDaemonUp ? to : lastSignBefore(Number.MAX_SAFE_INTEGER));
}

/** Those in the period, after the few that say how things stood at its start: a daemon may have run for weeks. */
function changesOf(ledger: LedgerReader, from: number, to: number): Change[] {
  const since = (events: string): string =>
    `at BETWEEN coalesce((SELECT max(at) FROM ${events} AND at < :from), :from) AND :to`;
  // Builds are most of these, and are read from their index alone.
  const sql = `WITH RECURSIVE lanes (number) AS (
      SELECT 1 UNION ALL SELECT number + 1 FROM lanes WHERE number < (SELECT max(lane) FROM ${BY_LANE}))
    SELECT seq, at, kind, lane, NULL FROM lanes CROSS JOIN ${BY_LANE} AND lane = number AND ${since(`${BY_LANE} AND lane = number`)}
    UNION ALL SELECT seq, at, kind, NULL, detail FROM json_each(:kinds) CROSS JOIN events
      WHERE kind = value AND ${since("events WHERE kind = value")}
    ORDER BY seq`;
  const kinds = JSON.stringify(["daemon.started", "daemon.stopped", "config.reloaded", "lanes.idle"]);
  return ledger.prepared(sql).raw().all({ from, to, kinds }) as Change[];
}

export function laneTimeOf(ledger: LedgerReader, from: number, to: number, isDaemonUp: boolean): LaneTime {
  const time: LaneTime = { building: 0, idle: {}, lostByPool: {} };
  for (const { lanes, busy, idle, ...span } of laneSpans(ledger, from, to, isDaemonUp)) {
    const idleMs = (span.to - span.from) * Math.max(0, lanes - busy.size);
    time.building += (span.to - span.from) * Math.min(lanes, busy.size);
    if (idleMs > 0) time.idle[idle.cause] = (time.idle[idle.cause] ?? 0) + idleMs;
    for (const pool of idle.pools) time.lostByPool[pool] = (time.lostByPool[pool] ?? 0) + idleMs;
  }
  return time;
}

import type { IdleCause } from "./factory-events.ts";
import type { LedgerReader } from "./reader.ts";

/** Where the lanes' time went, in milliseconds summed over the lanes. */
export interface LaneTime {
  building: number;
  idle: Partial<Record<IdleCause, number>>;
  /** The part of the idle time in which tasks waited for each quota pool. */
  lostByPool: Record<string, number>;
}

const KINDS = "'daemon.started', 'daemon.stopped', 'config.reloaded', 'lanes.idle', 'build.started', 'work.kept'";

/** Time in which no daemon ran counts for nothing, and a run that was killed ends at its last event. */
export function laneTimeOf(ledger: LedgerReader, from: number, to: number, isDaemonUp: boolean): LaneTime {
  const start = ledger
    .prepared("SELECT max(at) FROM events WHERE kind = 'daemon.started' AND at <= ?")
    .pluck()
    .get(from) as number | null;
  const events = ledger.events(
    `SELECT * FROM events WHERE kind IN (${KINDS}) AND at BETWEEN ? AND ? ORDER BY seq`,
    start ?? from,
    to,
  );
  const lastBefore = (seq: number) =>
    ledger.prepared("SELECT at FROM events WHERE seq < ? ORDER BY seq DESC LIMIT 1").pluck().get(seq) as number;
  const time: LaneTime = { building: 0, idle: {}, lostByPool: {} };
  const busy = new Set<number>();
  let [lanes, since] = [0, from];
  let idle: { cause: IdleCause; pools: string[] } = { cause: "no work", pools: [] };
  const pass = (until: number) => {
    const span = Math.max(0, Math.min(until, to) - since);
    const idleMs = span * Math.max(0, lanes - busy.size);
    time.building += span * Math.min(lanes, busy.size);
    if (idleMs > 0) time.idle[idle.cause] = (time.idle[idle.cause] ?? 0) + idleMs;
    for (const pool of idle.pools) time.lostByPool[pool] = (time.lostByPool[pool] ?? 0) + idleMs;
    since = Math.max(since, until);
  };
  for (const event of events) {
    if (event.kind === "daemon.started") {
      if (lanes > 0) pass(lastBefore(event.seq));
      [lanes, idle] = [0, { cause: "no work", pools: [] }];
      busy.clear();
    }
    pass(event.at);
    if (event.kind === "daemon.started" || event.kind === "config.reloaded") lanes = event.lanes;
    else if (event.kind === "daemon.stopped") lanes = 0;
    else if (event.kind === "lanes.idle") idle = event;
    else if (event.kind === "build.started") busy.add(event.lane);
    else if (event.kind === "work.kept") busy.delete(event.lane);
  }
  if (lanes > 0) pass(isDaemonUp ? to : lastBefore(Number.MAX_SAFE_INTEGER));
  return time;
}

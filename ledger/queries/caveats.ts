// What the morning has to know besides what landed: flaky gates, the closing audit, and files that were left out.
import type { Event, EventKind } from "../events/event.ts";
import { isWorthTelling, type LeftOut } from "../events/task.ts";
import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period } from "./period.ts";

export interface FlakyGate {
  gate: string;
  /** `base`: it is flaky on the branch itself. `change`: the change of `tasks` made it so, and went back to its builder. */
  cause: "base" | "change" | "unknown";
  tasks: string[];
  times: number;
}

export interface LeftOutPath extends LeftOut {
  tasks: string[];
}

function eventsIn<Kind extends EventKind>(
  ledger: LedgerReader,
  period: Period,
  kind: Kind,
  where = "1",
): Event<Kind>[] {
  const sql = `SELECT * FROM events WHERE kind = :kind AND ${IN_PERIOD} AND ${where} ORDER BY at, seq`;
  return ledger.events<Kind>(sql, { kind, from: period.from, to: period.to });
}

/** Those that did not pass, and the last one. */
export const queryAudits = (ledger: LedgerReader, period: Period): Event<"audit.finished">[] =>
  eventsIn(ledger, period, "audit.finished").filter(
    ({ outcome }, at, all) => outcome !== "passed" || at === all.length - 1,
  );

export function queryFlakyGates(ledger: LedgerReader, period: Period): FlakyGate[] {
  const found = new Map<string, FlakyGate>();
  for (const { gate, cause = "unknown", tasks = [] } of eventsIn(ledger, period, "gate.flaky")) {
    const key = `${cause} ${gate}`;
    const known = found.get(key) ?? { gate, cause, tasks: [], times: 0 };
    found.set(key, { ...known, tasks: [...new Set([...known.tasks, ...tasks])], times: known.times + 1 });
  }
  return [...found.values()];
}

/** What the fewest tasks wrote comes first: a folder that every builder fills is only build output. */
export function queryLeftOut(ledger: LedgerReader, period: Period): LeftOutPath[] {
  const hasLeftOut = "json_array_length(detail, '$.leftOut') > 0";
  const events = (["work.kept", "job.finished"] as const).flatMap((kind) => eventsIn(ledger, period, kind, hasLeftOut));
  const found = new Map<string, { entry: LeftOut; tasks: Set<string> }>();
  for (const { task, leftOut = [] } of events)
    for (const entry of leftOut.filter(isWorthTelling))
      found.set(entry.path, { entry, tasks: (found.get(entry.path)?.tasks ?? new Set<string>()).add(task) });
  return [...found.values()]
    .map(({ entry, tasks }) => ({ ...entry, tasks: [...tasks] }))
    .sort((a, b) => a.tasks.length - b.tasks.length);
}

// Which work waits for other work, so that no builder run goes to a change that is bound to conflict.
import { listSome } from "../../common/format.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { isBuilt } from "../../ledger/records/task-state.ts";
import { backoffOf } from "../retry/policy.ts";
import { gatesMs, gatingIncident, isParked, pushIncident } from "./blockers.ts";
import type { Facts, Wait } from "./world.ts";

/** A queue that keeps up lands a change within the gate run in progress and the next. */
const GATE_RUNS_TO_LAND = 2;
/** With so many changes overdue, more would only age, and conflict. */
const OVERDUE_PER_LANE = 4;
const OVERDUE_LEAST = 16;

/** The work that is on its way to the branch. What waits for a reviewer, the remote or a repair holds nothing up. */
interface Traffic {
  overdue: number;
  /** By path, a task whose built change touches it. */
  changing: Map<string, string>;
  /** By path, a task that is being rebuilt after a conflict there, and has not landed yet. */
  repairing: Map<string, string>;
}

/** It is asked for once for each task of a backlog. */
const traffics = new WeakMap<Facts, Traffic>();

function trafficOf(facts: Facts): Traffic {
  const known = traffics.get(facts);
  if (known) return known;
  const traffic: Traffic = { overdue: 0, changing: new Map(), repairing: new Map() };
  const dueSince = facts.now - GATE_RUNS_TO_LAND * gatesMs(facts);
  for (const record of facts.records.unfinished().filter((one) => isMoving(one, facts))) {
    for (const path of record.conflicts ?? []) traffic.repairing.set(path, record.id);
    if (!isBuilt(record.state)) continue;
    if ((record.builtAt ?? 0) < dueSince) traffic.overdue += 1;
    for (const path of record.contract?.paths ?? []) traffic.changing.set(path, record.id);
  }
  traffics.set(facts, traffic);
  return traffic;
}

function isMoving(record: TaskRecord, facts: Facts): boolean {
  const { state } = record;
  if (!isBuilt(state)) return state.kind === "building";
  const isStalled =
    pushIncident(facts.records.factory) ?? gatingIncident(record, facts) ?? backoffOf(record, facts.now);
  return !isStalled && !isParked(record, facts);
}

/** What a builder waits for: a repair for the other changes to its files, and new work for the merge queue. */
export function builderWait(record: TaskRecord | undefined, facts: Facts): Wait | undefined {
  const { overdue, changing, repairing } = trafficOf(facts);
  const path = record?.conflicts?.find((one) => repairing.has(one) || changing.has(one));
  if (path !== undefined) {
    const other = repairing.get(path) ?? changing.get(path);
    return {
      cause: "merge queue",
      reason: `It conflicts in ${path}, and is repaired once ${other} is done with that file`,
    };
  }
  const isAhead = !record?.work && overdue >= Math.max(OVERDUE_LEAST, OVERDUE_PER_LANE * facts.host.lanes);
  return isAhead ? { cause: "merge queue", reason: `The merge queue is ${overdue} changes behind` } : undefined;
}

/** A built change lets a repair of the same files land first, or that would have to be repaired again. */
export function repairWait(record: TaskRecord | undefined, facts: Facts): Wait | undefined {
  if (!record?.contract?.paths || record.conflicts) return undefined;
  const { repairing } = trafficOf(facts);
  const paths = record.contract.paths.filter((path) => repairing.has(path));
  const other = repairing.get(paths[0] ?? "");
  return other === undefined
    ? undefined
    : { cause: "merge queue", reason: `It waits for ${other}, which is repairing a conflict in ${listSome(paths)}` };
}

import { plural } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import { billingAlert, outageWait } from "../../daemon/host/quota.ts";
import { factoryWait, redBaseWait } from "../../daemon/plan/readiness.ts";
import type { TaskStatus } from "../../daemon/plan/task-status.ts";
import type { Facts } from "../../daemon/plan/world.ts";
import { windowAt } from "../../daemon/schedule/cron.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";
import { compact } from "../format/compact.ts";
import { formatClockTime } from "../format/time.ts";
import { summarizeQuestion } from "../research/describe.ts";
import { awaitsVerdict, listQuestionViews } from "../research/questions.ts";
import type { LedgerFacts } from "./facts.ts";

/** Something that holds up more than one task. */
export interface Alert {
  reason: string;
  next?: string;
}

export const AFTER_FAILED_DEPLOY = "Once it is fixed: nightmill resume, or nightmill deploy";

const describeClosedHours = (until: number): string =>
  `It is outside the scheduled hours; work begins at ${formatClockTime(until)}`;

export function listAlerts(facts: Facts & Pick<LedgerFacts, "configError">): Alert[] {
  const { incidents, outages, pools, deploys, closedUntil } = facts.records.factory;
  const halt = factoryWait(facts);
  const out = Object.entries(outages).filter(([, { kind }]) => kind !== "unavailable");
  const alerts: (Alert | undefined | false | "")[] = [
    facts.configError && {
      reason: facts.configError,
      next: "The daemon goes on with its last good config. Fix it, then: nightmill reload",
    },
    halt?.cause === "paused" && halt,
    halt?.cause === "schedule" && { reason: describeClosedHours(closedUntil ?? 0) },
    ...Object.values(incidents),
    redBaseWait(facts),
    ...out.map(([agent, outage]) => outageWait(agent, outage)),
    // A pool that the config no longer has would never be called again.
    ...[...new Set(Object.values(facts.config.agents).map(({ pool }) => pool))].map((name) =>
      billingAlert(name, pools[name]),
    ),
    deploys.stopped && { reason: `Deploys have stopped: ${deploys.stopped}`, next: AFTER_FAILED_DEPLOY },
  ];
  return alerts.flatMap((alert) => (alert ? { reason: alert.reason, next: alert.next } : []));
}

/** For a daemon that is not running: it was killed, or the machine went down, with work left. */
export function listCrashAlerts({ records }: LedgerFacts, tasks: TaskStatus[]): Alert[] {
  const { run } = records.factory;
  const left = tasks.filter(({ state }) => state !== "held" && !hasEnded(state)).length;
  if (!run || run.stoppedAt !== undefined || left === 0) return [];
  const reason = `The daemon that started at ${formatClockTime(run.startedAt)} was killed or crashed, with ${plural(left, "task")} still to do`;
  return [{ reason, next: "nightmill start" }];
}

/** What would keep a daemon that starts now from working. */
export function listStartDelays({ schedule }: Config, { paused }: FactoryRecord, now: number): string[] {
  const { isOpen, changesAt } = windowAt(schedule, now);
  return compact(
    paused && "The factory is paused, so nothing starts until: nightmill resume",
    !isOpen && describeClosedHours(changesAt),
  );
}

export const listVerdictAlerts = (facts: Facts): Alert[] =>
  listQuestionViews(facts)
    .filter(awaitsVerdict)
    .map((view) => ({ reason: `${view.id}: ${summarizeQuestion(view)}`, next: `nightmill verdict ${view.id}` }));

import { outageWait } from "../daemon/plan/agent-choice.ts";
import { factoryWait, redBaseWait } from "../daemon/plan/readiness.ts";
import type { Facts } from "../daemon/plan/world.ts";
import { clockTime } from "./format.ts";

/** Something that holds up more than one task. */
export interface Alert {
  reason: string;
  next?: string;
}

export const AFTER_FAILED_DEPLOY = "Once it is mended: nightmill resume, or nightmill deploy";

export function alertsOf(facts: Facts): Alert[] {
  const { troubles, outages, deploys, closedUntil } = facts.records.factory;
  const halt = factoryWait(facts);
  const out = Object.entries(outages).filter(([, { kind }]) => kind !== "unavailable");
  const alerts: (Alert | undefined | false | "")[] = [
    halt?.cause === "paused" && halt,
    halt?.cause === "schedule" && { reason: `${halt.reason}; work begins at ${clockTime(closedUntil ?? 0)}` },
    ...Object.values(troubles),
    redBaseWait(facts),
    ...out.map(([agent, outage]) => outageWait(agent, outage)),
    deploys.stopped && { reason: `Deploys have stopped: ${deploys.stopped}`, next: AFTER_FAILED_DEPLOY },
  ];
  return alerts.flatMap((alert) => (alert ? { reason: alert.reason, next: alert.next } : []));
}

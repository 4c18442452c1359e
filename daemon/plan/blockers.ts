// What keeps finished work from moving on.
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import { hasBuilder, isFullyApproved, type TaskRecord } from "../../ledger/records/task.ts";
import { isBuilt } from "../../ledger/records/task-state.ts";
import type { Facts } from "./world.ts";

type OpenIncident = FactoryRecord["incidents"]["gates"];

/** When the server refuses this many tasks in a row, it refuses everything. */
const REFUSALS_MAX = 3;

/** Whether it is known if the head passes the gates. Until then, no change can be blamed for a red gate. */
export const isBaseGated = ({ head, gatedHead, redBase }: FactoryRecord): boolean =>
  head !== undefined && (gatedHead === head || redBase?.commit === head);

/** Whether its gates failed on a base that is still red. */
export const isParked = ({ state }: TaskRecord, { records }: Facts): boolean =>
  isBuilt(state) && state.parkedOn !== undefined && state.parkedOn === records.factory.redBase?.commit;

/** Whether its work has yet to pass the contract under the present config. */
export const needsContractCheck = (record: TaskRecord, { config }: Facts): boolean =>
  hasBuilder(record) && record.contract?.rules !== rulesDigest(config);

/** Whether nobody has yet looked if its change keeps tests from running. */
export const needsComparing = (record: TaskRecord | undefined): boolean =>
  record?.proof?.hasComparedGates === false && !isFullyApproved(record);

/** Whether a gate names its tests, or has yet to show that it does not. */
export const mayReportTests = ({ config, records }: Facts): boolean =>
  config.gates.some(({ name }) => {
    const { durationMs, reportsTests } = records.factory.gates[name] ?? {};
    return reportsTests || durationMs === undefined;
  });

/** Whether the server refused this task by itself, and has taken nothing since. */
const isRefused = ({ refused, lastLanding }: FactoryRecord, task: string): boolean =>
  refused[task]?.wasAlone === true && refused[task].lastLanding === lastLanding;

/** What keeps a queued change from being gated. The owner's own change may be the fix, so it goes on. */
export function gatingIncident(record: TaskRecord, { records: { factory }, now }: Facts): OpenIncident {
  const { machine, gates, push, "queue-file": unreadableTaskFile, "busy-branch": busy } = factory.incidents;
  const refusal = isRefused(factory, record.id) ? push : undefined;
  const waiting = [machine, busy, refusal].find((incident) => incident && incident.retryAt > now);
  return waiting ?? (hasBuilder(record) ? (gates ?? unreadableTaskFile) : undefined);
}

/** Whether the server has so far refused only a task or two, which may be for their content, so that others go on. */
export function areOthersPushed(factory: FactoryRecord): boolean {
  const count = Object.keys(factory.refused).filter((task) => isRefused(factory, task)).length;
  return count > 0 && count < REFUSALS_MAX;
}

/** What keeps every push from succeeding. */
export const pushIncident = (factory: FactoryRecord): OpenIncident =>
  (areOthersPushed(factory) ? undefined : factory.incidents.push) ?? factory.incidents.remote;

export const isBranchBusy = ({ records, now }: Facts): boolean =>
  (records.factory.incidents["busy-branch"]?.retryAt ?? 0) > now;

/** How long all gates took when they last passed. Infinite while one of them has never passed. */
export function gatesMs({ config, records }: Facts): number {
  const { gates } = records.factory;
  return config.gates.reduce((sum, { name }) => sum + (gates[name]?.durationMs ?? Number.POSITIVE_INFINITY), 0);
}

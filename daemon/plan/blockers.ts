// What keeps finished work from moving on.
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";
import { isBuilt } from "../../ledger/records/task-state.ts";
import type { Facts } from "./world.ts";

type OpenIncident = FactoryRecord["incidents"]["gates"];

/** Whether it is known if the head passes the gates. Until then, no change can be blamed for a red gate. */
export const isBaseGated = ({ head, gatedHead, redBase }: FactoryRecord): boolean =>
  head !== undefined && (gatedHead === head || redBase?.commit === head);

/** Whether its gates failed on a base that is still red. */
export const isParked = ({ state }: TaskRecord, { records }: Facts): boolean =>
  isBuilt(state) && state.parkedOn !== undefined && state.parkedOn === records.factory.redBase?.commit;

/** Whether its work has yet to pass the contract under the present config. */
export const needsContractCheck = (record: TaskRecord, { config }: Facts): boolean =>
  hasBuilder(record) && record.contract?.rules !== rulesDigest(config);

/** What keeps a queued change from being gated. The owner's own change may be the fix, so it goes on. */
export function gatingIncident(record: TaskRecord, { records, now }: Facts): OpenIncident {
  const { machine, gates, "queue-file": unreadableTaskFile } = records.factory.incidents;
  if (machine && machine.retryAt > now) return machine;
  return hasBuilder(record) ? (gates ?? unreadableTaskFile) : undefined;
}

export const pushIncident = ({ incidents }: FactoryRecord): OpenIncident => incidents.push ?? incidents.remote;

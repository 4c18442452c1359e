import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";
import type { Facts, World } from "./world.ts";

type Troubles = FactoryRecord["incidents"];

export const isServed = ({ origin }: TaskRecord, { mode }: Pick<World, "mode">): boolean =>
  mode !== "errands" || origin === "owner" || origin === "revert";

export const isParked = (record: TaskRecord, { records }: Facts): boolean =>
  record.parkedOn !== undefined && record.parkedOn === records.factory.redBase?.commit;

export const needsJudging = (record: TaskRecord, { config }: Facts): boolean =>
  hasBuilder(record) && record.rules !== rulesDigest(config);

/** What keeps a queued change from being gated. The owner's own may be the very fix, and goes on. */
export function gatingTrouble(record: TaskRecord, { records, now }: Facts): Troubles["gates"] {
  const { machine, gates, "queue-file": unread } = records.factory.incidents;
  if (machine && machine.retryAt > now) return machine;
  return hasBuilder(record) ? (gates ?? unread) : undefined;
}

export const pushTrouble = ({ incidents }: FactoryRecord): Troubles["push"] => incidents.push ?? incidents.remote;

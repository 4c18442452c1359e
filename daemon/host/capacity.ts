import type { Config } from "../../config/config.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";

/** What this machine can spend on work, and how much of that is used up. The planner sees the host only through this. */
export interface HostCapacity extends Pick<FactoryRecord, "pools" | "outages" | "spend"> {
  lanes: number;
  jobSlots: number;
  budget: Pick<Config["budget"], "usd_per_day" | "weekly_quota">;
}

/** A daemon serves one repository, so that repository's config and ledger describe the whole host. */
export function hostCapacity({ lanes, jobs, budget }: Config, { pools, outages, spend }: FactoryRecord): HostCapacity {
  return { lanes, jobSlots: jobs, budget, pools, outages, spend };
}

/** The lane or slot numbers from 1 to `count` that are not taken. */
export const freeSlots = (count: number, taken: number[]): number[] =>
  Array.from({ length: count }, (_, index) => index + 1).filter((number) => !taken.includes(number));

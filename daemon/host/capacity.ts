import { availableParallelism } from "node:os";
import type { Agent, Config } from "../../config/config.ts";
import { isCapped } from "../../lanes/agents/billing.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";

const CORES = availableParallelism();

/** What this machine can spend on work, and how much of that is used up. The planner sees the host only through this. */
export interface HostCapacity extends Pick<FactoryRecord, "pools" | "outages" | "spend" | "openCalls"> {
  lanes: number;
  jobSlots: number;
  cores: number;
  budget: Pick<Config["budget"], "usd_per_day" | "weekly_quota">;
  /** Whether the dollar caps stop this agent. */
  isCapped(agent: Agent): boolean;
}

/** A daemon serves one repository, so that repository's config and ledger describe the whole host. */
export function hostCapacity({ lanes, jobs, budget }: Config, factory: FactoryRecord): HostCapacity {
  const { pools, outages, spend, openCalls } = factory;
  // The answer comes from the CLI's files, and the planner asks for every task.
  const answers = new Map<Agent, boolean>();
  const isCappedNow = (agent: Agent): boolean => {
    const answer = answers.get(agent) ?? isCapped(agent, pools[agent.pool]?.metered);
    answers.set(agent, answer);
    return answer;
  };
  return { lanes, jobSlots: jobs, cores: CORES, budget, pools, outages, spend, openCalls, isCapped: isCappedNow };
}

/** The lane or slot numbers from 1 to `count` that are not taken. */
export const freeSlots = (count: number, taken: number[]): number[] =>
  Array.from({ length: count }, (_, index) => index + 1).filter((number) => !taken.includes(number));

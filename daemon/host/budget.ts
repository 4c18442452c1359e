import { DAY_MS } from "../../common/duration.ts";
import type { Agent } from "../../config/config.ts";
import type { HostCapacity } from "./capacity.ts";

/** The smallest allowance that a build is given. */
export const LEAST_USD = 0.001;

/** Whether the agent is billed by use. Until one of its runs has said so, an API key is taken as the sign. */
export const isMetered = (agent: Agent, { pools }: HostCapacity): boolean =>
  pools[agent.pool]?.metered ?? agent.env.some((name) => name.endsWith("KEY"));

/** What is left of the dollars for the 24 hours up to `now`. */
export const remainingUsd = ({ budget, spend }: HostCapacity, now: number): number =>
  budget.usd_per_day - spend.reduce((sum, [until, usd]) => (until > now ? sum + usd : sum), 0);

/** When enough spending has left the 24-hour window for metered work to go on. */
export const budgetFreesAt = (host: HostCapacity, now: number): number =>
  host.spend.find(([time]) => time > now && remainingUsd(host, time) > 0)?.[0] ?? now + DAY_MS;

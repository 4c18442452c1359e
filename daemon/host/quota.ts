import type { Agent } from "../../config/config.ts";
import type { Outage, Pool } from "../../ledger/records/factory.ts";
import { budgetFreesAt, remainingUsd } from "./budget.ts";
import type { HostCapacity } from "./capacity.ts";

/** Why an agent cannot be called, and until when. */
export interface AgentWait {
  cause: "agent out" | "quota" | "budget";
  reason: string;
  until: number;
  /** What the owner can do about it. */
  next?: string;
  pools?: string[];
}

export function outageWait(agent: string, { kind, reason, until, isRefusal }: Outage): AgentWait {
  const mend = isRefusal
    ? "The vendor refused it. Check your account there, and the agent's settings"
    : "Fix its config";
  const fix = kind === "needs-login" ? "Log in again" : mend;
  const next = kind === "unavailable" ? undefined : `${fix}, then run: nightmill reload`;
  return { cause: "agent out", reason: `${agent} is out: ${reason}`, until, next };
}

const AFTER_BILLING = "Add credit or raise the spending limit with the vendor, then run: nightmill reload";

/** An empty account or a spending limit, from when it is met until a call on that pool succeeds. */
export const billingAlert = (name: string, { limit }: Pool = {}): { reason: string; next: string } | undefined =>
  limit?.isBilling && limit.strikes > 0
    ? { reason: `${name} is out of quota: ${limit.reason}`, next: AFTER_BILLING }
    : undefined;

/** Nothing if the agent can be called now. */
export function agentWait(agent: Agent, host: HostCapacity, now: number): AgentWait | undefined {
  const outage = host.outages[agent.name];
  if (outage && outage.until > now) return outageWait(agent.name, outage);
  const pools = [agent.pool];
  const quota = quotaWait(agent, host, now);
  if (quota) return { cause: "quota", pools, ...quota };
  if (remainingUsd(host, now) > 0 || !host.isCapped(agent)) return undefined;
  return {
    cause: "budget",
    reason: `Metered use has reached $${host.budget.usd_per_day} in 24 hours`,
    until: budgetFreesAt(host, now),
    pools,
    next: "To spend more, raise budget.usd_per_day",
  };
}

function quotaWait(agent: Agent, host: HostCapacity, now: number): Omit<AgentWait, "cause"> | undefined {
  const { limit, agentLimits, overage, windows = [] } = host.pools[agent.pool] ?? {};
  const own = agentLimits?.[agent.name];
  if (own && own.until > now && !(own.payable && agent.overage))
    return { reason: `${agent.name} is out of quota: ${own.reason}`, until: own.until };
  if (limit && limit.until > now && !limit.payable)
    return { reason: `${agent.pool} is out of quota: ${limit.reason}`, until: limit.until };
  // A run is stopped as paid usage begins, unless that was its last response.
  const paidUntil = Math.max(
    limit?.until ?? 0,
    ...windows.map(({ used, resetsAt }) => (overage && used >= 1 ? resetsAt : 0)),
  );
  if (paidUntil > now && !agent.overage) {
    const next = `To pay for it, set \`overage: true\` on ${agent.name}`;
    return { reason: `${agent.pool} has run into paid extra usage`, until: paidUntil, next };
  }
  const week = windows.find(
    ({ weekly, used, resetsAt }) => weekly && used >= host.budget.weekly_quota && resetsAt > now,
  );
  if (!week) return undefined;
  const reason = `${agent.pool} has used ${Math.round(week.used * 100)}% of its weekly quota, and the rest is kept for you`;
  return { reason, until: week.resetsAt, next: "To use more, raise budget.weekly_quota" };
}

/** The first of the agents that can be called, or the shortest wait for one. */
export function chooseAgent(agents: Agent[], host: HostCapacity, now: number): { agent: Agent } | AgentWait {
  const waits: AgentWait[] = [];
  for (const agent of agents) {
    const wait = agentWait(agent, host, now);
    if (!wait) return { agent };
    waits.push(wait);
  }
  const soonest = waits.reduce((a, b) => (b.until < a.until ? b : a));
  return {
    ...soonest,
    reason: [...new Set(waits.map((wait) => wait.reason))].join("; "),
    pools: waits.flatMap((wait) => wait.pools ?? []),
  };
}

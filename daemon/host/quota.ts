import type { Task } from "../../backlog/task.ts";
import { DAY_MS } from "../../common/duration.ts";
import type { Agent, Config } from "../../config/config.ts";
import { TIERS, type Tier } from "../../config/tiers.ts";
import type { FactoryRecord, Outage } from "../../ledger/records/factory.ts";
import type { Wait } from "../plan/world.ts";

export const tierAfter = (tier: Tier, escalations: number): Tier => TIERS[TIERS.indexOf(tier) + escalations] ?? "T3";

export function outageWait(agent: string, { kind, reason, until }: Outage): Wait & { until: number } {
  const mend = kind === "needs-login" ? "Log in again" : "Mend its config";
  const next = kind === "unavailable" ? undefined : `${mend}, then run: nightmill reload`;
  return { cause: "agent out", reason: `${agent} is out: ${reason}`, until, next };
}

export const isMetered = (agent: Agent, factory: FactoryRecord): boolean =>
  factory.pools[agent.pool]?.metered ?? agent.env.some((name) => name.endsWith("KEY"));

export const spentToday = ({ spend }: FactoryRecord, now: number): number =>
  spend.reduce((sum, [until, usd]) => (until > now ? sum + usd : sum), 0);

/** Why an agent cannot be called now, if it cannot. */
export function agentWait(
  agent: Agent,
  factory: FactoryRecord,
  { budget }: Config,
  now: number,
): (Wait & { until: number }) | undefined {
  const { limit, overage, windows = [] } = factory.pools[agent.pool] ?? {};
  const outage = factory.outages[agent.name];
  const pools = [agent.pool];
  if (outage && outage.until > now) return outageWait(agent.name, outage);
  if (limit && limit.until > now && !limit.payable) {
    return { cause: "quota", reason: `${agent.pool} is out of quota`, until: limit.until, pools };
  }
  // One CLI tells of paid usage as it begins, and is stopped; another only once the run is over.
  const paidUntil = Math.max(
    limit?.until ?? 0,
    ...windows.map(({ used, resetsAt }) => (overage && used >= 1 ? resetsAt : 0)),
  );
  if (paidUntil > now && !agent.overage) {
    const next = `To pay for it, set \`overage: true\` on ${agent.name}`;
    return {
      cause: "quota",
      reason: `${agent.pool} has run into paid extra usage`,
      until: paidUntil,
      pools,
      next,
    };
  }
  const week = windows.find(({ weekly, used, resetsAt }) => weekly && used >= budget.weekly_quota && resetsAt > now);
  if (week) {
    const reason = `${agent.pool} has used ${Math.round(week.used * 100)}% of its week, and the rest is yours`;
    return { cause: "quota", reason, until: week.resetsAt, pools, next: "To use more, raise budget.weekly_quota" };
  }
  if (!isMetered(agent, factory) || spentToday(factory, now) < budget.usd_per_day) return undefined;
  const until = factory.spend.find(([time]) => time > now && spentToday(factory, time) < budget.usd_per_day)?.[0];
  const reason = `Metered use has reached $${budget.usd_per_day} in 24 hours`;
  return {
    cause: "budget",
    reason,
    until: until ?? now + DAY_MS,
    pools,
    next: "To spend more, raise budget.usd_per_day",
  };
}

/** Who may build a task, in failover order. */
export const agentsFor = ({ research }: Task, tier: Tier, config: Config): Agent[] =>
  research ? config.research.agents : config.tiers[tier];

/** The first of the agents that can be called, or the shortest wait for one. */
export function chooseAgent(
  agents: Agent[],
  factory: FactoryRecord,
  config: Config,
  now: number,
): { agent: Agent } | Wait {
  const waits: (Wait & { until: number })[] = [];
  for (const agent of agents) {
    const wait = agentWait(agent, factory, config, now);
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

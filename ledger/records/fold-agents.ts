// What the calls to models tell of the agents, their pools and the day's dollars.
import { backoffMs } from "../../common/backoff.ts";
import { HOUR_MS, MINUTE_MS } from "../../common/duration.ts";
import { meteredUsd } from "../events/agent-run.ts";
import type { Event } from "../events/event.ts";
import { type Doubt, doubtOf, isSameFailure, isTasksOwn } from "./agents.ts";
import type { FactoryRecord, Outage, Pool } from "./factory.ts";

type Change = Partial<FactoryRecord>;
type Call = Event<"build.finished" | "review.called">;

/** How long a quota limit is assumed to last when it names no reset time. */
const UNKNOWN_RESET_MS = 15 * MINUTE_MS;
/** How long an agent with a lost login or a bad config is left alone. */
const OUTAGE_PROBE_MS = 30 * MINUTE_MS;
/** The owner is asked to log in once a renewal has failed this often, which takes a few minutes. */
const RENEWALS_MAX = 5;
/** A try that costs money skips this many of the short waits, so that the next agent gets the task. */
const PAID_FAILURE_STRIKES = 2;

export function foldAgents(factory: FactoryRecord, event: Event): Change | undefined {
  const { openCalls, doubts } = factory;
  switch (event.kind) {
    case "call.progressed":
      return { openCalls: { ...openCalls, [event.call.log]: event.call } };
    case "build.finished":
    case "review.called":
      return {
        openCalls: without(openCalls, event.log),
        pools: { ...factory.pools, [event.pool]: poolAfter(factory.pools[event.pool], event) },
        outages: outagesAfter(factory, event),
        spend: spendAfter(factory, event),
        doubts: doubtsAfter(factory, event),
      };
    case "build.doubted": {
      const { task, agent, pool, reason, at, charge } = event;
      const earlier = doubtOf(factory, task);
      const since = earlier?.agent === agent && isSameFailure(earlier, event) ? earlier.at : at;
      const pending = charge && { failure: charge.failure, until: at + charge.waitMs };
      // The agent is in doubt again, so that it worked a while ago no longer proves anything.
      const others = change(doubts, (doubt) => doubt.agent === agent && { hasAgentWorked: false });
      return {
        doubts: { ...others, [task]: { task, agent, pool, reason, at: since, hasAgentWorked: false, pending } },
      };
    }
    case "agent.blamed": {
      const { agent, reason, at, tasks } = event;
      const outage: Outage = { kind: "misconfigured", reason, strikes: 1, until: at + OUTAGE_PROBE_MS };
      return {
        outages: { ...factory.outages, [agent]: outage },
        doubts: change(doubts, ({ task }) => tasks.includes(task) && { pending: undefined }),
      };
    }
    // The owner may have paid meanwhile. The limit is reported until a call succeeds.
    case "daemon.started":
    case "errand.started":
    case "config.reloaded":
    case "factory.resumed":
      return {
        pools: Object.fromEntries(
          Object.entries(factory.pools).map(([name, pool]) => [name, reopened(pool, event.at)]),
        ),
      };
    case "task.failed":
      return { doubts: change(doubts, ({ task }) => task === event.task && { pending: undefined }) };
    case "task.retried":
    case "task.cancelled":
    case "task.withdrawn":
    case "task.held":
      return doubtOf(factory, event.task) && { doubts: without(doubts, event.task) };
    default:
      return undefined;
  }
}

const reopened = (pool: Pool, at: number): Pool =>
  pool.limit?.isBilling ? { ...pool, limit: { ...pool.limit, until: Math.min(pool.limit.until, at) } } : pool;

function poolAfter(known: Pool | undefined, { outcome, agent, at, quota, metered }: Call): Pool {
  const pool = {
    ...known,
    windows: quota?.windows ?? known?.windows,
    metered: metered ?? known?.metered,
    overage: quota?.overage ?? known?.overage,
  };
  if (outcome.kind === "out-of-quota") {
    const { reason, payable, ofModel, isBilling } = outcome;
    const strikes = ((ofModel ? pool.agentLimits?.[agent] : pool.limit)?.strikes ?? 0) + 1;
    // A reset that has passed already must not spin the loop.
    const stated = outcome.resetsAt ?? at + UNKNOWN_RESET_MS;
    const limit = { reason, payable, isBilling, strikes, until: stated > at ? stated : at + backoffMs(strikes) };
    return ofModel ? { ...pool, agentLimits: { ...pool.agentLimits, [agent]: limit } } : { ...pool, limit };
  }
  if (outcome.kind !== "finished" && outcome.kind !== "failed") return pool;
  // Another lane may have hit the limit while this run was ending.
  if (pool.limit && pool.limit.until <= at) pool.limit = { ...pool.limit, strikes: 0 };
  if (pool.agentLimits && (pool.agentLimits[agent]?.until ?? at) <= at)
    pool.agentLimits = without(pool.agentLimits, agent);
  return pool;
}

function outagesAfter(factory: FactoryRecord, event: Call): FactoryRecord["outages"] {
  const { outages } = factory;
  const { outcome, agent, at, task = "" } = event;
  const known = outages[agent];
  if (outcome.kind === "stopped" || outcome.kind === "out-of-quota") return outages;
  // A run that fails in another lane does not show that the agent is back.
  const isStillOut = known && known.kind !== "unavailable" && known.until > at;
  if (outcome.kind === "failed" && isStillOut) return outages;
  if (outcome.kind === "finished" || outcome.kind === "failed") return without(outages, agent);
  const { kind, reason } = outcome;
  if (kind === "misconfigured" && outcome.mayBeTask && isTasksOwn(factory, { task, agent, reason })) return outages;
  const strikes = (known?.strikes ?? 0) + 1;
  const waitMs = backoffMs(event.metered && event.lostUsd ? strikes + PAID_FAILURE_STRIKES : strikes);
  const until = at + (kind === "unavailable" ? waitMs : OUTAGE_PROBE_MS);
  const needsLogin = kind === "unavailable" && outcome.mayNeedLogin && strikes >= RENEWALS_MAX;
  const isRefusal = kind === "misconfigured" ? outcome.isRefusal : undefined;
  return { ...outages, [agent]: { kind: needsLogin ? "needs-login" : kind, reason, strikes, until, isRefusal } };
}

function spendAfter({ spend }: FactoryRecord, event: Call): FactoryRecord["spend"] {
  const byHour = new Map(spend.filter(([until]) => until > event.at));
  const until = (Math.ceil(event.at / HOUR_MS) + 24) * HOUR_MS;
  if (meteredUsd(event) > 0) byHour.set(until, (byHour.get(until) ?? 0) + meteredUsd(event));
  return [...byHour];
}

function doubtsAfter({ doubts }: FactoryRecord, event: Call): FactoryRecord["doubts"] {
  if (event.kind !== "build.finished" || event.outcome.kind !== "finished") return doubts;
  const startedAt = event.at - event.durationMs;
  const isShown = ({ agent, at }: Doubt): boolean => agent === event.agent && at <= startedAt;
  return change(without(doubts, event.task), (doubt) => isShown(doubt) && { hasAgentWorked: true });
}

const change = (doubts: Record<string, Doubt>, changeOf: (doubt: Doubt) => Partial<Doubt> | false) =>
  Object.fromEntries(Object.values(doubts).map((doubt) => [doubt.task, { ...doubt, ...changeOf(doubt) }]));

function without<Value>(all: Record<string, Value>, key: string): Record<string, Value> {
  const { [key]: _, ...rest } = all;
  return rest;
}

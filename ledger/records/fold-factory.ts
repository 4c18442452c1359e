import { backoffMs } from "../../common/backoff.ts";
import { HOUR_MS, MINUTE_MS } from "../../common/duration.ts";
import { meteredUsd } from "../events/agent-run.ts";
import type { Event } from "../events/event.ts";
import type { IncidentCause } from "../events/factory.ts";
import type { FactoryRecord } from "./factory.ts";
import { foldBranch } from "./fold-branch.ts";

type Change = Partial<FactoryRecord>;

/** How long a quota limit is assumed to last when it names no reset time. */
const UNKNOWN_RESET_MS = 15 * MINUTE_MS;
/** How long an agent with a lost login or a bad config is left alone. */
const OUTAGE_PROBE_MS = 30 * MINUTE_MS;

/** Steps of the backoff that are skipped. A server may lock out a client that keeps pushing, and a race costs a gate run. */
const SLOW_RETRIES: Partial<Record<IncidentCause, number>> = { push: 3, "busy-branch": 2 };

const mergeChanges = (one?: Change, other?: Change): Change | undefined =>
  one && other ? { ...one, ...other } : (one ?? other);

/** Returns the same object when the event changes nothing. */
export function foldFactory(factory: FactoryRecord, event: Event): FactoryRecord {
  const change = mergeChanges(changeOf(factory, event), foldBranch(factory, event));
  return change ? { ...factory, ...change } : factory;
}

function changeOf(factory: FactoryRecord, event: Event): Change | undefined {
  const { deploys, incidents } = factory;
  const retryNow: Change = {
    incidents: {},
    outages: {},
    erroredTasks: [],
    redBase: factory.redBase && { ...factory.redBase, checkedAt: 0 },
  };
  // The gates may have changed, so the base is gated again. If they have not, that is a cache hit.
  const ungated = { gatedHead: undefined };
  switch (event.kind) {
    case "daemon.started":
      return {
        ...retryNow,
        ...ungated,
        idle: undefined,
        closedUntil: undefined,
        run: { pid: event.pid, lanes: event.lanes, startedAt: event.at },
      };
    case "errand.started":
      return { ...retryNow, ...ungated };
    case "window.closed":
      return { closedUntil: event.until };
    case "window.opened":
      return { closedUntil: undefined };
    case "daemon.stopped":
      return { closedUntil: undefined, run: factory.run && { ...factory.run, stoppedAt: event.at } };
    case "config.reloaded":
      return { ...retryNow, ...ungated, run: factory.run && { ...factory.run, lanes: event.lanes } };
    case "factory.paused":
      return { paused: true };
    case "factory.resumed":
      return { ...retryNow, paused: false, deploys: { ...deploys, stopped: undefined } };
    case "lanes.idle":
      return { idle: { cause: event.cause, pools: event.pools } };
    case "trouble.began":
    case "trouble.persists": {
      const { cause, reason, next } = event;
      const strikes = (incidents[cause]?.strikes ?? 0) + 1;
      const retryAt = event.at + backoffMs(strikes + (SLOW_RETRIES[cause] ?? 0));
      return { incidents: { ...incidents, [cause]: { cause, reason, next, strikes, retryAt } } };
    }
    case "trouble.ended":
      return { incidents: without(incidents, event.cause) };
    case "task.faulted":
      return { erroredTasks: [...new Set([...factory.erroredTasks, event.task])].slice(-10) };
    case "build.finished":
    case "review.called":
      return afterAgent(factory, event);
    case "lane.ready":
      return factory.erroredTasks.length > 0 ? { erroredTasks: [] } : undefined;
    case "task.failed":
      return { erroredTasks: [] };
    case "task.landed":
      return { erroredTasks: [], ...(event.durationMs !== undefined && { lastLanding: event.seq }) };
    case "deploy.started": {
      const { commit, tasks, upTo, log } = event;
      return { deploys: { ...deploys, startedAt: event.at, running: { commit, tasks, upTo, log } } };
    }
    case "deploy.finished": {
      const ended = { ...deploys, running: undefined, stopped: event.reason };
      const good = { good: event.commit, upTo: deploys.running?.upTo ?? deploys.upTo };
      return { deploys: event.outcome === "deployed" ? { ...ended, ...good } : ended };
    }
    case "state.pruned":
      return { prunedAt: event.at };
    default:
      return undefined;
  }
}

function afterAgent(factory: FactoryRecord, event: Event<"build.finished" | "review.called">): Change {
  const { outcome, agent, at } = event;
  const known = factory.pools[event.pool];
  const pool = {
    ...known,
    windows: event.quota?.windows ?? known?.windows,
    metered: event.metered ?? known?.metered,
    overage: event.quota?.overage ?? known?.overage,
  };
  let { outages } = factory;
  if (outcome.kind === "out-of-quota") {
    const strikes = (pool.limit?.strikes ?? 0) + 1;
    // A reset that has passed already must not spin the loop.
    const stated = outcome.resetsAt ?? at + UNKNOWN_RESET_MS;
    pool.limit = {
      reason: outcome.reason,
      payable: outcome.payable,
      strikes,
      until: stated > at ? stated : at + backoffMs(strikes),
    };
  } else if (outcome.kind === "finished" || outcome.kind === "failed") {
    // Another lane may have hit the limit while this run was ending.
    if (pool.limit && pool.limit.until <= at) pool.limit = { ...pool.limit, strikes: 0 };
    outages = without(outages, agent);
  } else if (outcome.kind !== "stopped") {
    const strikes = (outages[agent]?.strikes ?? 0) + 1;
    const until = at + (outcome.kind === "unavailable" ? backoffMs(strikes) : OUTAGE_PROBE_MS);
    outages = { ...outages, [agent]: { kind: outcome.kind, reason: outcome.reason, strikes, until } };
  }
  return { pools: { ...factory.pools, [event.pool]: pool }, outages, spend: withSpend(factory, event) };
}

function withSpend({ spend }: FactoryRecord, event: Event<"build.finished" | "review.called">): FactoryRecord["spend"] {
  const byHour = new Map(spend.filter(([until]) => until > event.at));
  const until = (Math.ceil(event.at / HOUR_MS) + 24) * HOUR_MS;
  if (meteredUsd(event) > 0) byHour.set(until, (byHour.get(until) ?? 0) + meteredUsd(event));
  return [...byHour];
}

function without<Value>(all: Record<string, Value>, key: string): Record<string, Value> {
  const { [key]: _, ...rest } = all;
  return rest;
}

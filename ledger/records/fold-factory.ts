import { backoffMs } from "../../common/backoff.ts";
import type { Event } from "../events/event.ts";
import type { IncidentCause } from "../events/factory.ts";
import type { FactoryRecord } from "./factory.ts";
import { foldAgents } from "./fold-agents.ts";
import { foldBranch } from "./fold-branch.ts";

type Change = Partial<FactoryRecord>;

/** Steps of the backoff that are skipped. A server may lock out a client that keeps pushing, and a race costs a gate run. */
const SLOW_RETRIES: Partial<Record<IncidentCause, number>> = { push: 3, "busy-branch": 2 };

const mergeChanges = (one?: Change, other?: Change): Change | undefined =>
  one && other ? { ...one, ...other } : (one ?? other);

/** Returns the same object when the event changes nothing. */
export function foldFactory(factory: FactoryRecord, event: Event): FactoryRecord {
  const change = [changeOf, foldBranch, foldAgents].map((fold) => fold(factory, event)).reduce(mergeChanges);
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

function without<Value>(all: Record<string, Value>, key: string): Record<string, Value> {
  const { [key]: _, ...rest } = all;
  return rest;
}

import type { BacklogTask } from "../../backlog/snapshot.ts";
import type { Task } from "../../backlog/task.ts";
import { formatLocation } from "../../common/format.ts";
import type { Agent } from "../../config/config.ts";
import type { Tier } from "../../config/tiers.ts";
import { doubtOf } from "../../ledger/records/agents.ts";
import { hasLanded, type TaskRecord } from "../../ledger/records/task.ts";
import { chooseAgent } from "../host/quota.ts";
import { researchWait } from "../research/plan.ts";
import { backoffOf, tierAfter } from "../retry/policy.ts";
import { plannersFor, type SplitStage, splitStageOf, splitWait } from "../split/stage.ts";
import { areOthersPushed } from "./blockers.ts";
import { builderWait } from "./turns.ts";
import type { Facts, Wait } from "./world.ts";

/** What a record is to be built to: its open line or, for a red base, a task that the factory writes. */
export function taskOf(record: TaskRecord, { backlog, records }: Pick<Facts, "backlog" | "records">): Task | undefined {
  if (record.origin === "line") {
    const line = backlog.byId.get(record.id);
    return line?.done ? undefined : line;
  }
  const { redBase } = records.factory;
  if (record.origin !== "repair" || redBase?.repair !== record.id) return undefined;
  const { id, title } = record;
  const details = "The gates fail on the branch before any task has touched it. Find the cause and fix it.";
  const flags = { verify: false, proposed: false, repeatable: false };
  const lists = { after: [], scope: [], checks: [], artifacts: [] };
  return { id, title, details, section: "", tier: "T2", priority: 0, contentHash: id, ...lists, ...flags };
}

/** Why no new work starts at all, if that is so. */
export function factoryWait({ records: { factory }, now }: Facts): Wait | undefined {
  if (factory.paused) return { cause: "paused", reason: "The factory is paused", next: "nightmill resume" };
  if (factory.closedUntil)
    return { cause: "schedule", reason: "It is outside the scheduled hours", until: factory.closedUntil };
  for (const { cause, reason, next, retryAt } of Object.values(factory.incidents)) {
    // Once their backoff is over, these two are tested by starting work.
    const isTestedByWork = cause === "machine" || cause === "resources";
    const blocks = cause === "remote" ? !factory.head : !isTestedByWork || retryAt > now;
    const onlyDelaysLanding = cause === "busy-branch" || (cause === "push" && areOthersPushed(factory));
    if (blocks && !onlyDelaysLanding) return { cause: "trouble", reason, next, until: retryAt };
  }
  return undefined;
}

export function backoffWait(record: TaskRecord | undefined, now: number): Wait | undefined {
  const backoff = backoffOf(record, now);
  return backoff && { cause: "trouble", ...backoff };
}

export function redBaseWait({ records: { factory } }: Facts): Wait | undefined {
  if (!factory.redBase) return undefined;
  const { reason, repair } = factory.redBase;
  return { cause: "red base", reason: `${factory.branch} is red: ${reason}`, next: `nightmill show ${repair}` };
}

/** Lines then start on the red base, since one of them may be the fix. Those that are not wait, with their work kept. */
function hasRepairGivenUp({ records }: Facts): boolean {
  const state = records.task(records.factory.redBase?.repair ?? "")?.state;
  return state?.kind === "held" || (state?.kind === "cancelled" && !state.isWithdrawn);
}

/** For a task that is not in progress: what it waits for, or who works on it next. Only a model call has an agent. */
export function readiness(
  task: Task | BacklogTask,
  record: TaskRecord | undefined,
  facts: Facts,
): Wait | { agent?: Agent; tier: Tier; split?: SplitStage } {
  const { now, config } = facts;
  const line = "file" in task ? task : undefined;
  if (line?.problem) return { cause: "no work", reason: line.problem, next: `Edit ${formatLocation(line)}` };
  if (task.proposed && !record?.proposalApproved)
    return { cause: "no work", reason: "The factory proposed it", next: `nightmill approve ${task.id}` };
  if (line?.startsAt && line.startsAt > now)
    return { cause: "no work", reason: "Starts within 10 s, in case you are still editing it", until: line.startsAt };
  const wait =
    splitWait(task, record, facts) ??
    dependencyWait(task, facts) ??
    researchWait(task, facts) ??
    backoffWait(record, now) ??
    doubtWait(task, facts) ??
    (line && !hasRepairGivenUp(facts) ? redBaseWait(facts) : undefined);
  if (wait) return wait;
  const tier = tierAfter(task.tier, record?.sinceRetry.failures ?? []);
  const split = splitStageOf(task, record);
  if (split === "ask-planner") {
    const planner = chooseAgent(plannersFor(record, config), facts.host, now);
    return "agent" in planner ? { ...planner, tier: "T3", split } : planner;
  }
  if (split || task.run) return { tier, split };
  const choice = chooseAgent(task.research ? config.research.agents : config.tiers[tier], facts.host, now);
  if (!("agent" in choice)) return choice;
  return (line && builderWait(record, facts)) ?? { ...choice, tier };
}

function doubtWait({ id }: Task, { records }: Facts): Wait | undefined {
  const doubt = doubtOf(records.factory, id);
  if (!doubt?.pending) return undefined;
  return { cause: "trouble", reason: `It waits to see whether ${doubt.agent} fails another task too: ${doubt.reason}` };
}

function dependencyWait({ after, steps }: Task, { backlog, records }: Facts): Wait | undefined {
  for (const id of after) {
    const record = records.task(id);
    const state = record?.state.kind;
    if (hasLanded(record) || (state !== "reverted" && backlog.byId.get(id)?.done)) continue;
    const reason = `It waits for ${steps?.includes(id) ? "its step " : ""}${id}`;
    if (state === "held" || state === "cancelled" || state === "reverted")
      return { cause: "dependencies", reason: `${reason}, which is ${state}`, next: `nightmill show ${id}` };
    return { cause: "dependencies", reason };
  }
  return undefined;
}

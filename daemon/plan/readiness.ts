import type { BacklogTask } from "../../backlog/snapshot.ts";
import type { Task } from "../../backlog/task.ts";
import type { Agent } from "../../config/config.ts";
import type { Tier } from "../../config/tiers.ts";
import { hasLanded, type TaskRecord } from "../../ledger/records/task.ts";
import { agentsFor, chooseAgent, tierAfter } from "../host/quota.ts";
import { researchWait } from "../research/plan.ts";
import type { Facts, Wait } from "./world.ts";

/** The contract that a task is built to: its line, or for a red base, one that the factory writes. */
export function taskOf(record: TaskRecord, { backlog, records }: Pick<Facts, "backlog" | "records">): Task | undefined {
  if (record.origin === "line") {
    const line = backlog.byId.get(record.id);
    return line?.done ? undefined : line;
  }
  const { redBase } = records.factory;
  if (record.origin !== "repair" || redBase?.repair !== record.id) return undefined;
  const { id, title } = record;
  const details = "The gates fail on the branch before any task has touched it. Find the cause and mend it.";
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
    // Once their time has come, these two are probed by starting work.
    const isProbed = cause === "machine" || cause === "resources";
    const holds = cause === "remote" ? !factory.head : !isProbed || retryAt > now;
    if (holds) return { cause: "trouble", reason, next, until: retryAt };
  }
  return undefined;
}

export function faultWait(record: TaskRecord | undefined, now: number): Wait | undefined {
  if (!record?.notBefore || record.notBefore <= now) return undefined;
  return { cause: "trouble", reason: record.reason ?? "", until: record.notBefore };
}

export function redBaseWait({ records: { factory } }: Facts): Wait | undefined {
  if (!factory.redBase) return undefined;
  const { reason, repair } = factory.redBase;
  return { cause: "red base", reason: `${factory.branch} is red: ${reason}`, next: `nightmill show ${repair}` };
}

/** Who builds a task that is not under way (nobody, for a script), or what it waits for. */
export function readiness(
  task: Task | BacklogTask,
  record: TaskRecord | undefined,
  facts: Facts,
): Wait | { agent?: Agent; tier: Tier } {
  const { now, records, config } = facts;
  const line = "file" in task ? task : undefined;
  if (line?.problem) return { cause: "no work", reason: line.problem, next: `Edit ${line.file}:${line.line}` };
  if (task.proposed && !record?.proposalApproved) {
    return { cause: "no work", reason: "The factory proposed it", next: `nightmill approve ${task.id}` };
  }
  if (line?.settlesAt && line.settlesAt > now)
    return { cause: "no work", reason: "The line is new, and settles", until: line.settlesAt };
  const wait =
    dependencyWait(task, facts) ?? researchWait(task, facts) ?? faultWait(record, now) ?? (line && redBaseWait(facts));
  if (wait) return wait;
  const tier = tierAfter(task.tier, record?.escalations ?? 0);
  if (task.run) return { tier };
  const choice = chooseAgent(agentsFor(task, tier, config), records.factory, config, now);
  return "agent" in choice ? { ...choice, tier } : choice;
}

function dependencyWait({ after }: Task, { backlog, records }: Facts): Wait | undefined {
  for (const id of after) {
    const record = records.task(id);
    if (hasLanded(record) || (record?.phase !== "reverted" && backlog.byId.get(id)?.done)) continue;
    const isStuck = record && ["held", "cancelled", "reverted"].includes(record.phase);
    if (isStuck)
      return {
        cause: "dependencies",
        reason: `It waits for ${id}, which is ${record.phase}`,
        next: `nightmill show ${id}`,
      };
    return { cause: "dependencies", reason: `It waits for ${id}` };
  }
  return undefined;
}

import { HOUR_MS } from "../../common/duration.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { planDeploy } from "../deploy/plan.ts";
import { isParked } from "./blockers.ts";
import { planAudit, planBase, planBusyBranch, planRepair } from "./branch.ts";
import type { Draft } from "./draft.ts";
import { taskIdOf } from "./step.ts";
import type { World } from "./world.ts";

/** The remote is polled, because it cannot tell us when commits arrive. */
const SYNC_MS = 60_000;
const PRUNE_MS = 6 * HOUR_MS;

/** Plans what belongs to no task: the remote, the base, ticks, shadow reviews, deploys and pruning. */
export function planUpkeep(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { factory } = world.records;
  const { incidents } = factory;
  planIncidentEnds(unfinished, world, draft);
  if (world.hasTasksToComplete && !draft.has("complete")) draft.start({ kind: "complete" });
  const [review] = world.shadowReviews;
  if (review && !draft.has("shadow-review")) draft.start({ kind: "shadow-review", review });
  const syncAt = incidents.remote?.retryAt ?? world.syncedAt + SYNC_MS;
  const takesWork = world.mode === "night" && !factory.closedUntil && !factory.paused;
  if ((takesWork || incidents.remote) && !draft.has("sync") && draft.isDue(syncAt)) draft.start({ kind: "sync" });
  if (!world.head) return;

  const hasWork =
    draft.steps.some(taskIdOf) || unfinished.some(({ state }) => state.kind !== "ready" && state.kind !== "held");
  planBusyBranch(unfinished, world, draft);
  planAudit(world.head, world, draft);
  const { needsGatedBase } = planDeploy(unfinished, world, draft);
  planBase(world.head, hasWork || needsGatedBase, world, draft);
  if (world.mode !== "night") return;
  planRepair(world, draft);
  planDefaultBranchMerge(world.head, world, draft);
  const isIdle = !hasWork && draft.steps.length === 0;
  if (!draft.has("prune") && draft.isDue((factory.prunedAt ?? 0) + (isIdle ? PRUNE_MS : 2 * PRUNE_MS)))
    draft.start({ kind: "prune" });
}

/** An incident is over once no task is left that could run into it. */
function planIncidentEnds(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { incidents, erroredTasks } = world.records.factory;
  const isAffected = ({ id, state }: TaskRecord) => state.kind !== "held" && erroredTasks.includes(id);
  if (incidents.machine && !unfinished.some(isAffected) && draft.isDue(incidents.machine.retryAt))
    draft.record({ kind: "trouble.ended", cause: "machine" });
  if (incidents.push && !unfinished.some((record) => record.state.kind === "queued" && !isParked(record, world)))
    draft.record({ kind: "trouble.ended", cause: "push" });
}

/** A target branch other than the default one takes in the default branch's new commits. */
function planDefaultBranchMerge(head: string, { ahead, records }: World, draft: Draft): void {
  if (!ahead) return;
  const task = `merge-${ahead.branch.replace(/[^\w-]+/g, "-")}`;
  const record = records.task(task);
  if (record?.work?.commit === ahead.commit || record?.state.kind === "queued") return;
  const title = `Merge ${ahead.branch} into ${records.factory.branch}`;
  draft.record({ kind: "task.filed", task, origin: "merge", title, work: { base: head, commit: ahead.commit } });
}

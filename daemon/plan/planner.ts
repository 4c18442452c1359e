import type { TaskRecord } from "../../ledger/records/task.ts";
import { planResearch } from "../research/plan.ts";
import { planSplits } from "../split/plan.ts";
import { Draft } from "./draft.ts";
import { planMergeQueue } from "./merge-queue.ts";
import { planNewWork } from "./new-work.ts";
import { planStartedTasks } from "./started-tasks.ts";
import { planUpkeep } from "./upkeep.ts";
import type { Plan, World } from "./world.ts";

/**
 * Decides everything that happens next. It is pure, so a restart needs no special recovery, and a dry run shows
 * the real plan.
 */
export function plan(world: World): Plan {
  const draft = new Draft(world);
  const isOwners = ({ origin }: TaskRecord) => origin === "owner" || origin === "revert";
  const unfinished = world.records.unfinished().filter((record) => world.mode !== "command" || isOwners(record));
  planStartedTasks(unfinished, world, draft);
  planMergeQueue(unfinished, world, draft);
  planSplits(unfinished, world, draft);
  if (world.mode === "night") planNewWork(unfinished, world, draft);
  planResearch(world, draft);
  planUpkeep(unfinished, world, draft);
  return draft.plan;
}

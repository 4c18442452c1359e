import type { Task } from "../../backlog/task.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import type { Draft } from "../plan/draft.ts";
import { factoryWait, readiness, taskOf } from "../plan/readiness.ts";
import type { World } from "../plan/world.ts";
import { backoffOf } from "../retry/policy.ts";
import { startedLine } from "../tasks/started-line.ts";
import { splitStageOf } from "./stage.ts";

/** Plans the stages of splitting that need no lane: writing a plan down, and completing a line. */
export function planSplits(unfinished: TaskRecord[], world: World, draft: Draft): void {
  if (world.mode === "command") return;
  for (const record of unfinished) {
    const task = record.split?.unwritten && record.state.kind === "ready" && taskOf(record, world);
    if (!task || draft.isBusy(task.id) || splitStageOf(task, record) !== "write-steps") continue;
    const backoff = backoffOf(record, world.now);
    if (backoff) draft.waitUntil(backoff.until);
    else draft.start({ kind: "write-steps", task });
  }
  if (factoryWait(world)) return;
  for (const task of world.backlog.ranked) if (task.steps) planCompletion(task, task.steps, world, draft);
}

/** The line goes through the merge queue as an empty change, so its checks run with the gates and no model is called. */
function planCompletion(task: Task, steps: string[], world: World, draft: Draft): void {
  const record = world.records.task(task.id);
  if (!world.head || draft.isBusy(task.id) || (record && record.state.kind !== "ready")) return;
  const found = readiness(task, record, world);
  if ("cause" in found) draft.waitUntil(found.until);
  else if (found.split === "complete") {
    const line = startedLine(task);
    draft.record({ kind: "split.completed", task: task.id, ...line, steps, commit: world.head });
  }
}

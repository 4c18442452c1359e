import type { Paths } from "../../config/paths.ts";
import { diskShortage } from "../../lanes/disk.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { TaskRun } from "../../lanes/workspace/workspace.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { activeStateOf, type Building } from "../../ledger/records/task-state.ts";
import { failureEvent } from "../retry/failures.ts";
import { saveInterruptedJob } from "./job.ts";

export interface SaveWorkNeeds {
  ledger: Ledger;
  objects: Objects;
  executor: Executor;
  paths: Pick<Paths, "state">;
}

export function buildRunOf(task: string, number: number, { lane, base }: Pick<Building, "lane" | "base">): TaskRun {
  return { task, number, base, slot: `lane-${lane}` };
}

/** Commits what a run left in its worktree, and frees the lane or job slot. After a crash, this is all the recovery. */
export async function saveWork(needs: SaveWorkNeeds, task: string): Promise<void> {
  const { ledger, executor } = needs;
  const record = ledger.task(task);
  if (!record) return;
  const state = activeStateOf(record.state);
  if (state.kind === "job") return saveInterruptedJob(needs, record, state);
  if (state.kind !== "building") return;
  const run = buildRunOf(task, record.totals.runs, state);
  const { work, leftOut } = (await executor.saveWork(run)) ?? {};
  ledger.append(
    { kind: "work.kept", task, lane: state.lane, work, leftOut: leftOut?.length ? leftOut : undefined },
    ...(await builderFailure(needs, record, state, work)),
  );
  executor.release(run);
}

/** The event for a builder that failed, if it did. */
async function builderFailure(
  needs: SaveWorkNeeds,
  { id: task, feedback }: TaskRecord,
  { outcome }: Building,
  work: Work | undefined,
): Promise<NewEvent[]> {
  const hasLostWork = outcome?.kind === "finished" && !work;
  if (!hasLostWork && outcome?.kind !== "failed") return [];
  const fullDisk = diskShortage(needs.paths.state);
  if (fullDisk) return [{ kind: "task.faulted", task, reason: fullDisk, counted: false }];
  const reason = `The builder failed: ${outcome?.kind === "failed" ? outcome.reason : "it removed its worktree"}`;
  // It may not have got as far as the previous failure, so it is told of that again.
  const evidence = feedback?.kind === "failure" ? feedback.evidence : "";
  return [await failureEvent(needs, task, work, { stage: "builder", topic: "builder", reason, evidence })];
}

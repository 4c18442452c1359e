import type { Paths } from "../../config/paths.ts";
import { diskShortage } from "../../lanes/disk.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { TaskRun } from "../../lanes/workspace/workspace.ts";
import { NO_RESULT } from "../../ledger/events/agent-run.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { activeStateOf, type Building } from "../../ledger/records/task-state.ts";
import { blame, waitForWitnessMs } from "../retry/blame.ts";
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
  const setback = await prepareSetback(needs, record, state, work);
  ledger.append(
    { kind: "work.kept", task, lane: state.lane, work, leftOut: leftOut?.length ? leftOut : undefined },
    ...setback(),
  );
  executor.release(run);
}

/**
 * Returns a function that gives the events for a builder that did not finish. It is called as they are recorded, so
 * that of two lanes which fail together, the second sees the first.
 */
async function prepareSetback(
  needs: SaveWorkNeeds,
  record: TaskRecord,
  { outcome }: Building,
  work: Work | undefined,
): Promise<() => NewEvent[]> {
  const { ledger } = needs;
  const { id: task, feedback } = record;
  // It costs no attempt, but each such run costs money, and the retry policy bounds these.
  if (outcome?.kind === "unavailable" && outcome.mayBeTask)
    return () => [{ kind: "task.faulted", task, reason: outcome.reason, counted: true }];
  const isRefused = outcome?.kind === "misconfigured" && outcome.mayBeTask;
  const said = isRefused || outcome?.kind === "failed" ? outcome.reason : undefined;
  if (said === undefined && (outcome?.kind !== "finished" || work)) return () => [];
  const fullDisk = diskShortage(needs.paths.state);
  if (fullDisk) return () => [{ kind: "task.faulted", task, reason: fullDisk, counted: false }];

  const reason = `The builder failed: ${said ?? "it removed its worktree"}`;
  // It may not have got as far as the previous failure, so it is told of that again.
  const evidence = feedback?.kind === "failure" ? feedback.evidence : "";
  const failure = await failureEvent(needs, task, work, { stage: "builder", topic: "builder", reason, evidence });
  const events = ledger.eventsOfTask(task);
  const startedAt = events.findLast(({ kind }) => kind === "build.started")?.at ?? 0;
  const run = events.findLast((event) => event.kind === "build.finished");
  // A CLI whose final event has changed does the work, and still fails every task.
  const mayBeAgent = isRefused || said?.startsWith(NO_RESULT) || (await isUnchanged(needs, record.work, work));
  if (said === undefined || !run || !mayBeAgent) return () => [failure];
  return () => blame(ledger.factory, run, said, { failure, waitMs: waitForWitnessMs(run.at - startedAt) });
}

async function isUnchanged({ objects }: SaveWorkNeeds, before?: Work, after?: Work): Promise<boolean> {
  const contentOf = async (work?: Work): Promise<string> => {
    const changes = work ? await objects.changes(work.base, work.commit) : [];
    return JSON.stringify(changes.map(({ path, after }) => [path, after]));
  };
  return (await contentOf(before)) === (await contentOf(after));
}

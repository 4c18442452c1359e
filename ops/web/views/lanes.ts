import type { Paths } from "../../../config/paths.ts";
import type { TaskStatus } from "../../../daemon/plan/task-status.ts";
import { formatRunCost } from "../../format/figures.ts";
import type { Alert } from "../../status/alerts.ts";
import type { LedgerFacts } from "../../status/facts.ts";
import { readStatus } from "../../status/status.ts";
import { listStepLogs } from "../../status/task-history.ts";
import { readLogTail } from "./log-tail.ts";

export interface Activity {
  task: TaskStatus;
  step: string | null;
  log: string | null;
  /** What the running call has cost so far, in words. */
  cost: string | null;
}

export interface LanesView {
  alerts: Alert[];
  /** Null for an idle lane. */
  lanes: (Activity | null)[];
  idleCause: string;
  /** Tasks that use no lane: in checks, in review, in the merge queue or in a job. */
  outsideLanes: Activity[];
}

const TAIL_BYTES = 16_000;
const OUTSIDE_LANES_MAX = 12;

export async function buildLanesView(facts: LedgerFacts, paths: Paths): Promise<LanesView> {
  const { records } = facts;
  const { daemon, tasks, alerts } = await readStatus(facts, paths);
  const activityOf = async (task: TaskStatus): Promise<Activity> => {
    const last = listStepLogs(records.eventsOfTask(task.id)).at(-1);
    const call = Object.values(records.factory.openCalls).findLast((open) => open.task === task.id);
    // A reviewer's log is in the task's history only once the call has ended.
    const shown = call?.kind === "review.called" ? { step: `${call.role}, ${call.agent}`, file: call.log } : last;
    return {
      task,
      step: shown?.step ?? null,
      log: shown ? await readLogTail(shown.file, TAIL_BYTES) : null,
      cost: call?.costUsd === undefined ? null : formatRunCost(call),
    };
  };
  const lanes = Array.from({ length: daemon.lanes }, (_, index) => {
    const task = daemon.running && tasks.find(({ lane }) => lane === index + 1);
    return task ? activityOf(task) : null;
  });
  const inJob = new Set(records.tasksIn(["job"]).map(({ id }) => id));
  const outsideLanes = tasks.filter(
    ({ id, state }) => inJob.has(id) || ["checking", "reviewing", "queued"].includes(state),
  );
  return {
    alerts,
    lanes: await Promise.all(lanes),
    idleCause: daemon.running ? (records.factory.idle?.cause ?? "starting") : "the daemon is not running",
    outsideLanes: await Promise.all(outsideLanes.slice(0, OUTSIDE_LANES_MAX).map(activityOf)),
  };
}

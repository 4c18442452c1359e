import type { Paths } from "../../../config/paths.ts";
import type { TaskStatus } from "../../../daemon/plan/task-status.ts";
import type { Alert } from "../../status/alerts.ts";
import type { LedgerFacts } from "../../status/facts.ts";
import { statusOf } from "../../status/status.ts";
import { logsOf } from "../../status/task-history.ts";
import { logTail } from "./log-tail.ts";

export interface Activity {
  task: TaskStatus;
  step: string | null;
  log: string | null;
}

export interface LanesView {
  alerts: Alert[];
  /** Null for an idle lane. */
  lanes: (Activity | null)[];
  idleCause: string;
  /** Built, and on its way to the branch; or in a job. */
  beyond: Activity[];
}

const TAIL_BYTES = 16_000;
const BEYOND_MAX = 12;

export async function lanesView(facts: LedgerFacts, paths: Paths): Promise<LanesView> {
  const { records } = facts;
  const { daemon, tasks, alerts } = await statusOf(facts, paths);
  const activityOf = async (task: TaskStatus): Promise<Activity> => {
    const last = logsOf(records.eventsOfTask(task.id)).at(-1);
    return { task, step: last?.step ?? null, log: last ? await logTail(last.file, TAIL_BYTES) : null };
  };
  const lanes = Array.from({ length: daemon.lanes }, (_, index) => {
    const task = daemon.running && tasks.find(({ lane }) => lane === index + 1);
    return task ? activityOf(task) : null;
  });
  const inJob = new Set(records.tasksIn(["job"]).map(({ id }) => id));
  const beyond = tasks.filter(({ id, state }) => inJob.has(id) || ["checking", "reviewing", "queued"].includes(state));
  return {
    alerts,
    lanes: await Promise.all(lanes),
    idleCause: daemon.running ? (records.factory.idle?.cause ?? "starting") : "the daemon is not running",
    beyond: await Promise.all(beyond.slice(0, BEYOND_MAX).map(activityOf)),
  };
}

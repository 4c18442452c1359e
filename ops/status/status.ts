import { statSync } from "node:fs";
import type { BacklogSnapshot } from "../../backlog/snapshot.ts";
import { DAY_MS } from "../../common/duration.ts";
import type { Paths } from "../../config/paths.ts";
import { daemonPid } from "../../daemon/control/address.ts";
import { describeOpenAgain, isOpenAgain, type TaskStatus, taskStatuses } from "../../daemon/plan/task-status.ts";
import type { Facts } from "../../daemon/plan/world.ts";
import type { QuotaReading } from "../../ledger/events/agent-run.ts";
import { type AgentError, queryAgentErrors } from "../../ledger/queries/agent-errors.ts";
import { queryLaneTime } from "../../ledger/queries/lane-time.ts";
import { findLastNight } from "../../ledger/queries/period.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { ENDED, hasEnded } from "../../ledger/records/task-state.ts";
import type { Alert } from "./alerts.ts";
import { listAlerts, listCrashAlerts } from "./alerts.ts";
import type { LedgerFacts } from "./facts.ts";

export interface PoolStatus {
  name: string;
  windows: QuotaReading["windows"];
  limitedUntil: number | null;
  /** In the vendor's words. */
  limitReason: string | null;
  /** The limits of single models. */
  agentLimits: { agent: string; until: number; reason: string }[];
  /** In the last night. */
  laneTimeLostMs: number;
}

export interface JobStatus {
  task: string;
  startedAt: number;
  outputBytes: number;
  lastOutputAt: number | null;
}

export interface Status {
  tasks: TaskStatus[];
  daemon: { running: boolean; pid: number | null; since: number | null; lanes: number; paused: boolean };
  branch: string | null;
  head: string | null;
  jobs: JobStatus[];
  alerts: Alert[];
  pools: PoolStatus[];
  /** In the last night, also where another agent took over. */
  agentErrors: AgentError[];
  problems: BacklogSnapshot["problems"];
  /** The folder with the ledger, the logs and the private clone. */
  state: string;
}

/** Ended tasks with no line are listed for this long, and no more of them than this. */
const RECENT_MS = DAY_MS;
const RECENT_MAX = 5000;

export async function readStatus(facts: LedgerFacts, paths: Paths): Promise<Status> {
  const { records, backlog, config, now } = facts;
  const { run, paused, branch, head, pools } = records.factory;
  const pid = await daemonPid(paths);
  const ticked = [...backlog.byId.values()].flatMap((line) => (line.done && records.task(line.id)) || []);
  const ended = [
    ...records.tasksIn(ENDED, now - RECENT_MS, RECENT_MAX),
    ...ticked.filter(({ state }) => hasEnded(state.kind)),
  ];
  const finished = [...new Map(ended.map((record) => [record.id, record])).values()].sort(
    (a, b) => b.updatedAt - a.updatedAt,
  );
  const hasHitLimit = Object.values(pools).some(({ limit, windows }) => limit ?? windows);
  const night = findLastNight(records, now);
  const lost = hasHitLimit ? queryLaneTime(records, night.from, now, pid !== undefined).lostByPool : {};
  const tasks = taskStatuses(facts, finished, pid !== undefined);
  return {
    tasks,
    jobs: pid ? records.tasksIn(["job"]).flatMap(readJobStatus) : [],
    daemon: {
      running: pid !== undefined,
      pid: pid ?? null,
      since: (pid && run?.startedAt) || null,
      lanes: (pid && run?.lanes) || config.lanes,
      paused,
    },
    branch: branch ?? null,
    head: head ?? null,
    alerts: [...(pid === undefined ? listCrashAlerts(facts, tasks) : []), ...listAlerts(facts)],
    pools: Object.entries(pools).map(([name, { windows = [], limit, agentLimits = {} }]) => ({
      name,
      windows: windows.filter(({ resetsAt }) => resetsAt > now),
      limitedUntil: limit && limit.until > now ? limit.until : null,
      limitReason: limit && limit.until > now ? limit.reason : null,
      agentLimits: Object.entries(agentLimits).flatMap(([agent, own]) =>
        own && own.until > now ? { agent, until: own.until, reason: own.reason } : [],
      ),
      laneTimeLostMs: lost[name] ?? 0,
    })),
    agentErrors: queryAgentErrors(records, night),
    problems: listBacklogProblems(facts),
    state: paths.state,
  };
}

function readJobStatus({ id, state, updatedAt }: TaskRecord): JobStatus[] {
  const log = state.kind === "job" && state.run ? statSync(state.run.log, { throwIfNoEntry: false }) : undefined;
  return log
    ? [
        {
          task: id,
          startedAt: updatedAt,
          outputBytes: log.size,
          lastOutputAt: log.size > 0 ? Math.round(log.mtimeMs) : null,
        },
      ]
    : [];
}

/** The lines that could not be read, and the open ones that are not built because their task has landed before. */
export function listBacklogProblems({
  backlog,
  records,
}: Pick<Facts, "backlog" | "records">): BacklogSnapshot["problems"] {
  const reopened = backlog.ranked.flatMap((task) => {
    const { id, file, fileInFolder, line, research } = task;
    const record = research ? undefined : records.task(id);
    const isRewound = record?.state.kind === "reverted" && record.state.isRewound;
    const message = isRewound
      ? `${id} landed, but its commit is no longer on the branch. Delete the line, or to have it built again: nightmill retry ${id}`
      : record && isOpenAgain(task, record) && describeOpenAgain(record);
    return message ? [{ file, fileInFolder, line, message }] : [];
  });
  return [...backlog.problems, ...reopened];
}

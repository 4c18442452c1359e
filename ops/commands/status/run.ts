import { plural, shortCommit } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import type { StatusState, TaskStatus } from "../../../daemon/plan/task-status.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { describeQuota } from "../../format/figures.ts";
import { formatClockTime, formatElapsed } from "../../format/time.ts";
import { describeAgentError } from "../../status/agent-errors.ts";
import { listVerdictAlerts } from "../../status/alerts.ts";
import { withFacts } from "../../status/facts.ts";
import { type JobStatus, readStatus, type Status } from "../../status/status.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";
import { table, truncate } from "../../terminal/table.ts";

const ORDER: StatusState[] = [
  "held",
  "planning",
  "building",
  "checking",
  "reviewing",
  "queued",
  "ready",
  "waiting",
  "reverted",
  "cancelled",
  "landed",
  "verified",
];
const ROWS_PER_STATE = 12;

export const run: CommandHandler = async ({ folder, options }) => {
  const paths = findPaths(folder);
  await withFacts(paths, async (facts) => {
    const status = await readStatus(facts, paths);
    if (options.json) printJson(status);
    else print(...renderStatus({ ...status, alerts: [...status.alerts, ...listVerdictAlerts(facts)] }));
  });
  return 0;
};

function renderStatus({ daemon, tasks, jobs, alerts, pools, agentErrors, problems }: Status): string[] {
  const since = daemon.since ? ` since ${formatClockTime(daemon.since)}` : "";
  const lines = [
    daemon.running
      ? `Running${since} (pid ${daemon.pid}), ${plural(daemon.lanes, "lane")}`
      : "The daemon is not running. Start it with: nightmill start",
  ];
  for (const { reason, next } of alerts)
    lines.push(colorize("yellow", `! ${oneLine(reason)}`), ...(next ? [`  → ${oneLine(next)}`] : []));
  for (const state of ORDER) {
    const group = tasks.filter((task) => task.state === state);
    if (group.length === 0) continue;
    const shown = state === "held" ? group : group.slice(0, ROWS_PER_STATE);
    lines.push("", colorize("bold", `${state} (${group.length})`), ...table(shown.flatMap(taskRows)));
    if (shown.length < group.length) lines.push(`  and ${group.length - shown.length} more`);
  }
  if (tasks.length === 0) lines.push("", 'There are no tasks. Add one with: nightmill add "<task>"');
  if (jobs.length > 0) lines.push("", colorize("bold", "jobs"), ...table(jobs.map(jobRow)));
  const known = pools.map((pool) => [pool.name, describeQuota(pool).join("; ")].map(oneLine)).filter(([, use]) => use);
  if (known.length > 0) lines.push("", colorize("bold", "quota"), ...table(known));
  if (agentErrors.length > 0)
    lines.push(
      "",
      colorize("bold", "agents"),
      ...agentErrors.map((error) => `  ${oneLine(describeAgentError(error))}`),
    );
  if (problems.length > 0)
    lines.push(
      "",
      colorize("yellow", `${plural(problems.length, "problem")} in the task files. See: nightmill backlog`),
    );
  return lines;
}

function taskRows({
  id,
  title,
  state,
  reason,
  next,
  commit,
  until,
  lane,
  agent,
  attempts,
  since,
}: TaskStatus): string[][] {
  const first = [oneLine(id), truncate(oneLine(title), 70)];
  if (commit && (state === "landed" || state === "verified"))
    return [[oneLine(id), `${shortCommit(commit)} ${first[1]}`]];
  if (state === "ready" && attempts === 0) return [first];
  const why =
    lane && !next
      ? `lane ${lane}, ${agent}${state === "planning" ? "" : `, attempt ${attempts}`}, for ${formatElapsed(since)}`
      : `${reason ?? ""}${until ? `, until ${formatClockTime(until)}` : ""}`;
  const below = [truncate(oneLine(why), 300), next && next !== "nightmill start" ? `→ ${oneLine(next)}` : ""];
  return [first, ...below.filter(Boolean).map((text) => ["", colorize("dim", text)])];
}

function jobRow({ task, startedAt, outputBytes, lastOutputAt }: JobStatus): string[] {
  const output = lastOutputAt
    ? `${plural(outputBytes, "byte")} logged, last output ${formatElapsed(lastOutputAt)} ago`
    : "no output yet";
  return [oneLine(task), `running for ${formatElapsed(startedAt)}; ${output}`];
}

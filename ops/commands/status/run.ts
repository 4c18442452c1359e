import { plural, shortCommit } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import type { StatusState, TaskStatus } from "../../../daemon/plan/task-status.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { quotaInWords } from "../../format/figures.ts";
import { ago, clockTime } from "../../format/time.ts";
import { verdictAlerts } from "../../status/alerts.ts";
import { withFacts } from "../../status/facts.ts";
import { type JobStatus, type Status, statusOf } from "../../status/status.ts";
import { oneLine, paint, print, printJson } from "../../terminal/print.ts";
import { clip, table } from "../../terminal/table.ts";

const ORDER: StatusState[] = [
  "held",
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
    const status = await statusOf(facts, paths);
    if (options.json) printJson(status);
    else print(...linesOf({ ...status, alerts: [...status.alerts, ...verdictAlerts(facts)] }));
  });
  return 0;
};

function linesOf({ daemon, tasks, jobs, alerts, pools, problems }: Status): string[] {
  const since = daemon.since ? ` since ${clockTime(daemon.since)}` : "";
  const lines = [
    daemon.running
      ? `Running${since} (pid ${daemon.pid}), ${plural(daemon.lanes, "lane")}`
      : "The daemon is not running. Start it with: nightmill start",
  ];
  for (const { reason, next } of alerts)
    lines.push(paint("yellow", `! ${oneLine(reason)}`), ...(next ? [`  → ${oneLine(next)}`] : []));
  for (const state of ORDER) {
    const group = tasks.filter((task) => task.state === state);
    if (group.length === 0) continue;
    const shown = state === "held" ? group : group.slice(0, ROWS_PER_STATE);
    lines.push("", paint("bold", `${state} (${group.length})`), ...table(shown.flatMap(rowsOf)));
    if (shown.length < group.length) lines.push(`  and ${group.length - shown.length} more`);
  }
  if (tasks.length === 0) lines.push("", 'There are no tasks. Add one with: nightmill add "<task>"');
  if (jobs.length > 0) lines.push("", paint("bold", "jobs"), ...table(jobs.map(jobRow)));
  const known = pools.map((pool) => [pool.name, quotaInWords(pool).join("; ")].map(oneLine)).filter(([, use]) => use);
  if (known.length > 0) lines.push("", paint("bold", "quota"), ...table(known));
  if (problems.length > 0)
    lines.push("", paint("yellow", `${plural(problems.length, "problem")} in the queue files. See: nightmill backlog`));
  return lines;
}

function rowsOf({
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
  const first = [oneLine(id), clip(oneLine(title), 70)];
  if (commit && (state === "landed" || state === "verified"))
    return [[oneLine(id), `${shortCommit(commit)} ${first[1]}`]];
  if (state === "ready" && attempts === 0) return [first];
  const why =
    lane && !next
      ? `lane ${lane}, ${agent}, attempt ${attempts}, for ${ago(since)}`
      : `${reason ?? ""}${until ? `, until ${clockTime(until)}` : ""}`;
  const below = [clip(oneLine(why), 300), next && next !== "nightmill start" ? `→ ${oneLine(next)}` : ""];
  return [first, ...below.filter(Boolean).map((text) => ["", paint("dim", text)])];
}

function jobRow({ task, startedAt, outputBytes, lastOutputAt }: JobStatus): string[] {
  const output = lastOutputAt
    ? `${plural(outputBytes, "byte")} logged, last output ${ago(lastOutputAt)} ago`
    : "no output yet";
  return [oneLine(task), `running for ${ago(startedAt)}; ${output}`];
}

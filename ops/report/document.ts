import { plural, shortCommit } from "../../common/format.ts";
import type { TaskStatus } from "../../daemon/plan/task-status.ts";
import type { LandingTime } from "../../ledger/queries/landings.ts";
import { hasContent, type Row, type Section, type Sheet, tableOf } from "../document/model.ts";
import { compact } from "../format/compact.ts";
import { costInWords, laneShares, percent, quotaInWords, span, tokenCount } from "../format/figures.ts";
import { clockTime } from "../format/time.ts";
import { headlineOf, rowsOf } from "../research/describe.ts";
import type { Report, ReportedLanding } from "./report.ts";

/** How many rows a list may have before the rest is counted. What is held is never left out. */
export interface Room {
  landed: number;
  waiting: number;
  /** Of proposed lines, and of lines with a problem. */
  lines: number;
  questions: number;
  /** The facts of a question that there is room for, if not all. */
  facts?: RegExp;
}

export const ONE_SCREEN: Room = {
  landed: 15,
  waiting: 5,
  lines: 3,
  questions: 2,
  facts: /^(Hypothesis|Rule|Data read|Result|Caution)$/,
};
export const AMPLE: Room = { landed: 1000, waiting: 200, lines: 200, questions: 200 };

export function reportSheet(report: Report, room: Room): Sheet {
  const { project, branch, period, counts, spend, hasRun } = report;
  const summary = compact(
    counts.needsYou > 0 ? `${counts.needsYou} need${counts.needsYou === 1 ? "s" : ""} you` : "Nothing needs you",
    `${counts.landed} landed`,
    counts.verified > 0 && `${counts.verified} verified`,
    counts.waiting > 0 && `${counts.waiting} waiting`,
    costInWords(spend.total),
  );
  const sections = [
    needs(report, room),
    landed(report, room),
    waiting(report, room),
    research(report, room),
    spent(report),
    time(report),
  ];
  return {
    title: hasRun
      ? `${project}${branch ? ` (${branch})` : ""}, ${clockTime(period.from)} to ${clockTime(period.to)}`
      : project,
    summary: hasRun ? summary.join(" · ") : "No night has run here yet. Start one with: nightmill start",
    sections: sections.filter(hasContent),
  };
}

function needs({ needsYou }: Report, room: Room): Section {
  const beyond = (kind: string) => needsYou.filter((need) => need.kind === kind).slice(room.lines);
  const [problems, proposals] = [beyond("problem"), beyond("proposal")];
  const left = new Set([...problems, ...proposals]);
  const more = compact(
    problems.length > 0 && plural(problems.length, "more problem"),
    proposals.length > 0 && plural(proposals.length, "more proposed line"),
  );
  return {
    title: "Needs you",
    needs: needsYou.filter((need) => !left.has(need)),
    notes: compact(more.length > 0 && `And ${more.join(" and ")}: nightmill backlog`),
  };
}

function landed({ landed: all, counts }: Report, room: Room): Section {
  const isNotable = (one: ReportedLanding) => one.reverted || one.rolledBack || one.sameVendor || one.openAgain;
  const notableLast = [...all.filter((one) => !isNotable(one)), ...all.filter(isNotable)];
  const shown = notableLast.slice(-room.landed).sort((a, b) => a.seq - b.seq);
  const left = counts.landed + counts.verified - shown.length;
  const hint = shown.length < all.length ? ": nightmill report --all" : "";
  const columns = ["Task", "Commit", "Size", "Model", "Attempts", "Review", "Since"];
  return {
    title: "Landed",
    table: tableOf(columns, shown.map(landingRow), true),
    notes: compact(left > 0 && `And ${left} more${hint}`),
  };
}

function landingRow(landing: ReportedLanding): Row {
  const { task, title, commit, size, model, attempts, reviewer, verified, deployed, reverted } = landing;
  const approver = reviewer === "owner" ? "you" : `${reviewer}${landing.sameVendor ? " (same vendor)" : ""}`;
  const only = size?.substance === "tests" || size?.substance === "docs" ? ` ${size.substance}` : "";
  const since = compact(
    deployed ? "deployed" : landing.rolledBack ? "rolled back" : deployed === false && "not deployed",
    reverted && `reverted${reverted === "by hand" ? " by hand" : ""}`,
    landing.openAgain && "its line is open again",
  );
  return {
    task,
    cells: [
      title,
      verified ? "verified" : shortCommit(commit),
      verified || !size ? "" : `+${size.added} -${size.removed}${only}`,
      model ?? (landing.origin === "line" ? "script" : ""),
      attempts > 0 ? `try ${attempts}` : "",
      reviewer ? `review: ${approver}` : "no review",
      since.join(", "),
    ],
  };
}

/** Tasks that wait for the same thing share a row. */
function waiting({ waiting: tasks }: Report, room: Room): Section {
  const groups = new Map<string, [TaskStatus, ...TaskStatus[]]>();
  for (const task of tasks) {
    const why = `${task.reason}${task.until ? `, until ${clockTime(task.until)}` : ""}${task.next ? ` → ${task.next}` : ""}`;
    if (!groups.get(why)?.push(task)) groups.set(why, [task]);
  }
  const left = [...groups.values()].slice(room.waiting).flat().length;
  const rows = [...groups].slice(0, room.waiting).map(([why, [first, ...others]]) => ({
    task: first.id,
    cells: [first.title, others.length > 0 ? `and ${others.length} more` : "", why],
  }));
  return {
    title: "Waiting",
    table: tableOf(["Task", "Others", "Why"], rows, true),
    notes: compact(left > 0 && `And ${left} more: nightmill status`),
  };
}

/** A question that has only begun is among the tasks that wait. */
function research({ questions }: Report, room: Room): Section {
  const begun = questions
    .filter(({ preregistration }) => preregistration)
    .sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0));
  const left = begun.length - room.questions;
  return {
    title: "Research",
    dossiers: begun.slice(0, room.questions).map((view) => ({
      question: view.id,
      title: view.title,
      headline: headlineOf(view),
      facts: rowsOf(view).filter(([label]) => room.facts?.test(label) ?? true),
    })),
    notes: compact(left > 0 && `And ${left} more: nightmill verdict`),
  };
}

function spent({ spend, pools }: Report): Section {
  const rows = spend.byModel.map((use) => [
    use.model,
    use.pool === use.model ? "" : `on ${use.pool}`,
    plural(use.calls, "call"),
    use.tokens === null ? "" : tokenCount(use.tokens),
    costInWords(use),
  ]);
  const notes = pools.flatMap((pool) => {
    const { name } = pool;
    const parts = compact(
      spend.byModel.filter((use) => use.pool === name).length > 1 && costInWords(pool),
      ...quotaInWords(pool),
    );
    return compact(parts.length > 0 && `Pool ${name}: ${parts.join("; ")}`);
  });
  return { title: "Spend", table: tableOf(["Model", "Pool", "Calls", "Tokens", "Cost"], rows, true), notes };
}

function time({ laneTime, landingTime }: Report): Section {
  const { whole, idle } = laneShares(laneTime);
  const part = (ms: number): string => `${span(ms)} (${percent(ms / whole)})`;
  const lanes = compact(
    `building ${part(laneTime.building)}`,
    idle.length > 0 && `idle: ${idle.map(([cause, ms]) => `${cause} ${part(ms)}`).join(", ")}`,
  );
  const rows = [
    ...(whole > 0 ? [["Lanes", lanes.join("; ")]] : []),
    ...(landingTime.landings > 0 ? [["Landing", landingSplit(landingTime)]] : []),
  ];
  return { title: "Time", table: tableOf(["Of", "Spent on"], rows, true) };
}

const landingSplit = ({ medianMs, gatesMs, reviewMs, queueMs }: LandingTime): string =>
  `median ${span(medianMs)}; on average gates ${span(gatesMs)}, review ${span(reviewMs)}, queue ${span(queueMs)}`;

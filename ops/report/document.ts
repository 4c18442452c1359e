import { plural } from "../../common/format.ts";
import type { TaskStatus } from "../../daemon/plan/task-status.ts";
import type { BuilderRuns } from "../../ledger/queries/builder-runs.ts";
import type { LandingTime } from "../../ledger/queries/landings.ts";
import { buildTable, type DocumentModel, hasContent, type Section } from "../document/model.ts";
import { splitBuilderRuns, summarizeBuilderRuns } from "../format/builder-runs.ts";
import { compact } from "../format/compact.ts";
import {
  describeQuota,
  formatCost,
  formatOptionalDuration,
  formatPercent,
  formatTokens,
  splitLaneTime,
} from "../format/figures.ts";
import { formatClockTime } from "../format/time.ts";
import { listQuestionFacts, summarizeQuestion } from "../research/describe.ts";
import { describeAgentError } from "../status/agent-errors.ts";
import { gatesSection, leftOutSection } from "./caveats.ts";
import { landedSection } from "./landed.ts";
import { lacksProof, type Report } from "./report.ts";

/** How many rows a list may have before the rest is only counted. Held tasks are always shown. */
export interface RowLimits {
  landed: number;
  waiting: number;
  /** Of proposed lines, of lines with a problem, and of files that were left out. */
  lines: number;
  questions: number;
  /** Matches the labels of the facts to show for a research question; by default all. */
  facts?: RegExp;
}

export const ONE_SCREEN_LIMITS: RowLimits = {
  landed: 15,
  waiting: 5,
  lines: 3,
  questions: 2,
  facts: /^(Hypothesis|Rule|Data read|Result|Caution)$/,
};
export const FULL_LIMITS: RowLimits = { landed: 1000, waiting: 200, lines: 200, questions: 200 };

export function buildReportDocument(report: Report, limits: RowLimits): DocumentModel {
  const { project, branch, period, counts, spend, hasRun } = report;
  const unproven = report.landed.filter(lacksProof).length;
  const summary = compact(
    counts.needsYou > 0 ? `${counts.needsYou} need${counts.needsYou === 1 ? "s" : ""} you` : "Nothing needs you",
    `${counts.landed} landed`,
    unproven > 0 && `${unproven} unproven`,
    counts.verified > 0 && `${counts.verified} verified`,
    counts.waiting > 0 && `${counts.waiting} waiting`,
    formatCost(spend.total),
  );
  const sections = [
    actionItemsSection(report, limits),
    landedSection(report, limits.landed),
    leftOutSection(report, limits.lines),
    gatesSection(report),
    { title: "Agents", notes: report.agentErrors.map(describeAgentError) },
    waitingSection(report, limits),
    researchSection(report, limits),
    spendSection(report),
    timeSection(report),
  ];
  return {
    title: hasRun
      ? `${project}${branch ? ` (${branch})` : ""}, ${formatClockTime(period.from)} to ${formatClockTime(period.to)}`
      : project,
    summary: hasRun ? summary.join(" · ") : "No night has run here yet. Start one with: nightmill start",
    sections: sections.filter(hasContent),
  };
}

function actionItemsSection({ needsYou }: Report, limits: RowLimits): Section {
  const overLimit = (kind: string) => needsYou.filter((item) => item.kind === kind).slice(limits.lines);
  const problems = overLimit("problem");
  const proposals = overLimit("proposal");
  const left = new Set([...problems, ...proposals]);
  const more = compact(
    problems.length > 0 && plural(problems.length, "more problem"),
    proposals.length > 0 && plural(proposals.length, "more proposed line"),
  );
  return {
    title: "Needs you",
    actionItems: needsYou.filter((item) => !left.has(item)),
    notes: compact(more.length > 0 && `And ${more.join(" and ")}: nightmill backlog`),
  };
}

/** Tasks that wait for the same thing share a row. */
function waitingSection({ waiting: tasks }: Report, limits: RowLimits): Section {
  const groups = new Map<string, [TaskStatus, ...TaskStatus[]]>();
  for (const task of tasks) {
    const why = `${task.reason}${task.until ? `, until ${formatClockTime(task.until)}` : ""}${task.next ? ` → ${task.next}` : ""}`;
    if (!groups.get(why)?.push(task)) groups.set(why, [task]);
  }
  const left = [...groups.values()].slice(limits.waiting).flat().length;
  const rows = [...groups].slice(0, limits.waiting).map(([why, [first, ...others]]) => ({
    task: first.id,
    cells: [first.title, others.length > 0 ? `and ${others.length} more` : "", why],
  }));
  return {
    title: "Waiting",
    table: buildTable(["Task", "Others", "Why"], rows, true),
    notes: compact(left > 0 && `And ${left} more: nightmill status`),
  };
}

/** A question with no preregistration yet is listed under "Waiting" instead. */
function researchSection({ questions }: Report, limits: RowLimits): Section {
  const begun = questions
    .filter(({ preregistration }) => preregistration)
    .sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0));
  const left = begun.length - limits.questions;
  return {
    title: "Research",
    researchSummaries: begun.slice(0, limits.questions).map((view) => ({
      question: view.id,
      title: view.title,
      headline: summarizeQuestion(view),
      facts: listQuestionFacts(view).filter(([label]) => limits.facts?.test(label) ?? true),
    })),
    notes: compact(left > 0 && `And ${left} more: nightmill verdict`),
  };
}

function spendSection({ spend, pools, builderRuns }: Report): Section {
  const rows = spend.byModel.map((use) => [
    use.model,
    use.pool === use.model ? "" : `on ${use.pool}`,
    plural(use.calls, "run"),
    use.tokens === null ? "" : formatTokens(use.tokens),
    formatCost(use),
  ]);
  const notes = pools.flatMap((pool) => {
    const { name } = pool;
    const parts = compact(
      spend.byModel.filter((use) => use.pool === name).length > 1 && formatCost(pool),
      ...describeQuota(pool),
    );
    return compact(parts.length > 0 && `Pool ${name}: ${parts.join("; ")}`);
  });
  return {
    title: "Spend",
    table: buildTable(["Model", "Pool", "Runs", "Tokens", "Cost"], rows, true),
    notes: [...notes, ...describeBuilderRuns(builderRuns)],
  };
}

function describeBuilderRuns(builderRuns: BuilderRuns): string[] {
  const parts = splitBuilderRuns(builderRuns).map(([label, runs]) => `${label} ${runs}`);
  const split = builderRuns.extra.length > 0 ? ` (${parts.join("; ")})` : "";
  return compact(builderRuns.runs > 0 && `Builders: ${summarizeBuilderRuns(builderRuns)}${split}`);
}

function timeSection({ laneTime, landingTime }: Report): Section {
  const { whole, idle } = splitLaneTime(laneTime);
  const part = (ms: number): string => `${formatOptionalDuration(ms)} (${formatPercent(ms / whole)})`;
  const lanes = compact(
    `building ${part(laneTime.building)}`,
    idle.length > 0 && `idle: ${idle.map(([cause, ms]) => `${cause} ${part(ms)}`).join(", ")}`,
  );
  const rows = [
    ...(whole > 0 ? [["Lanes", lanes.join("; ")]] : []),
    ...(landingTime.landings > 0 ? [["Landing", describeLandingTime(landingTime)]] : []),
  ];
  return { title: "Time", table: buildTable(["Of", "Spent on"], rows, true) };
}

const describeLandingTime = ({ medianMs, gatesMs, reviewMs, queueMs }: LandingTime): string =>
  `median ${formatOptionalDuration(medianMs)}; on average gates ${formatOptionalDuration(gatesMs)}, review ${formatOptionalDuration(reviewMs)}, queue ${formatOptionalDuration(queueMs)}`;

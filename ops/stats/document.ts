import { dollars, plural } from "../../common/format.ts";
import type { BuilderFigures } from "../../ledger/queries/builders.ts";
import { SAMPLE_MIN } from "../../ledger/queries/rate.ts";
import { buildTable, type DocumentModel, hasContent, type Section } from "../document/model.ts";
import { splitBuilderRuns, summarizeBuilderRuns } from "../format/builder-runs.ts";
import { compact } from "../format/compact.ts";
import { formatCost, formatOptionalDuration, formatPercent, formatRate, SMALL_SAMPLE_MARK } from "../format/figures.ts";
import { formatClockTime } from "../format/time.ts";
import type { Rewritten } from "./rot.ts";
import type { Stats } from "./stats.ts";

const DAYS_SHOWN = 14;
const SUBSTANCE = { code: "code", tests: "tests only", docs: "docs only", other: "reverts, merges, your own" };

export function buildStatsDocument(stats: Stats): DocumentModel {
  const { project, days, landingTime } = stats;
  const whole = days.filter(({ partial }) => !partial);
  const perDay = whole.reduce((sum, { landings }) => sum + landings, 0) / whole.length;
  const parts = [
    dailySection,
    landingSection,
    buildersSection,
    builderRunsSection,
    gatesSection,
    reviewersSection,
    stagesSection,
    shadowsSection,
    rotSection,
    substanceSection,
    lessonsSection,
  ];
  const sections = parts.map((section) => section(stats)).filter(hasContent);
  const hasFew = sections.some(({ table }) =>
    table?.rows.some(({ cells }) => cells.some((cell) => cell.endsWith(SMALL_SAMPLE_MARK))),
  );
  return {
    title: `${project}, ${days[0]?.day} to ${days.at(-1)?.day}`,
    summary: compact(
      plural(landingTime.landings, "landing"),
      whole.length > 0 && `${perDay.toFixed(1)} a day over ${plural(whole.length, "whole day")}`,
    ).join(" · "),
    sections,
    footnote: hasFew
      ? `${SMALL_SAMPLE_MARK} A sample of fewer than ${SAMPLE_MIN}: too few to say. Ranges are 95% intervals.`
      : undefined,
  };
}

function dailySection({ days, landingTime }: Stats): Section {
  const rows = days
    .slice(-DAYS_SHOWN)
    .map(({ day, landings, tasks, code, tests, docs, partial }) =>
      [day, landings, tasks, code, tests, docs, partial ? "partial day" : ""].map(String),
    );
  if (landingTime.landings === 0) return { title: "Landings by day" };
  return {
    title: "Landings by day",
    table: buildTable(["Day", "Landings", "Tasks", "Code", "Tests only", "Docs only", ""], rows),
    notes: compact(
      days.length > DAYS_SHOWN && `The last ${DAYS_SHOWN} of ${days.length} days. All are in: nightmill stats --csv`,
    ),
  };
}

function landingSection({ landingTime: time }: Stats): Section {
  const few = time.landings < SAMPLE_MIN ? SMALL_SAMPLE_MARK : "";
  const times = [time.medianMs, time.p90Ms, time.longestMs, time.gatesMs, time.reviewMs, time.queueMs].map(
    formatOptionalDuration,
  );
  const columns = [
    "Landings",
    "Median",
    "p90",
    "Longest",
    "Mean gates",
    "Mean review",
    "Mean queue",
    "On cached gates",
  ];
  return {
    title: "Landing time",
    table: buildTable(
      columns,
      time.landings > 0 ? [[`${time.landings}${few}`, ...times, formatPercent(time.cachedShare)]] : [],
    ),
  };
}

function buildersSection({ builders: all, suggestions }: Stats): Section {
  const rows = all.map((builder) => {
    const { tier, model, tasks, landed, firstTry, escalated } = builder;
    return [`${tier} ${model}`, `${tasks}`, `${landed}`, formatRate(firstTry), `${escalated}`, costPerLanded(builder)];
  });
  const columns = ["Tier, first model", "Tasks", "Landed", "First try", "Escalated", "Cost per landed task"];
  return { title: "Builders", table: buildTable(columns, rows), advice: suggestions };
}

function builderRunsSection({ builderRuns }: Stats): Section {
  const rows = splitBuilderRuns(builderRuns).map(([label, runs]) => [
    label,
    `${runs}`,
    formatPercent(runs / builderRuns.runs),
  ]);
  return {
    title: "Builder runs",
    table: buildTable(["Spent on", "Runs", "Share"], rows),
    notes: compact(rows.length > 0 && `${summarizeBuilderRuns(builderRuns)}.`),
  };
}

function costPerLanded({ landed, cost }: BuilderFigures): string {
  if (landed === 0) return "";
  if (cost.unpriced === cost.calls) return formatCost(cost);
  const { usd, listUsd } = cost;
  const known = formatCost({ ...cost, usd: usd && usd / landed, listUsd: listUsd && listUsd / landed, unpriced: 0 });
  return `${cost.unpriced > 0 ? "at least " : ""}${known || dollars(0)}`;
}

function gatesSection({ gates: all }: Stats): Section {
  const rows = all.map(({ gate, runs, failed, flaky, reused, medianMs, p90Ms, totalMs }) => [
    gate,
    ...[runs, failed, flaky, reused].map(String),
    ...[medianMs, p90Ms, totalMs].map(formatOptionalDuration),
  ]);
  const flaky = all.filter((gate) => gate.flaky > 0);
  return {
    title: "Gates",
    table: buildTable(["Gate", "Runs", "Failed", "Flaky", "Reused", "Median", "p90", "In all"], rows),
    advice: flaky.map(
      ({ gate, flaky }) => `${gate} is flaky: it both failed and passed on one tree, ${plural(flaky, "time")}.`,
    ),
  };
}

function reviewersSection({ reviewers: all }: Stats): Section {
  const rows = all.map(({ reviewer, reviews, approved, rejected, silent, errors, medianMs, cost }) => [
    reviewer,
    ...[reviews, approved, silent, rejected.count].map(String),
    formatRate(rejected),
    `${errors}`,
    formatOptionalDuration(medianMs),
    formatCost(cost),
  ]);
  const columns = ["Reviewer", "Reviews", "Approved", "No remark", "Rejected", "Rate", "Errors", "Median", "Cost"];
  return { title: "Reviewers", table: buildTable(columns, rows) };
}

function stagesSection({ stages: all }: Stats): Section {
  const rows = all.map(({ stage, errors, overturned, cost }) => [
    stage,
    `${cost.calls}`,
    `${errors}`,
    stage === "synthesis"
      ? `${overturned} merged away`
      : stage === "skeptic"
        ? `${plural(overturned, "vote")} to refute`
        : "",
    formatCost(cost),
  ]);
  return {
    title: "Review stages",
    table: buildTable(["Stage", "Runs", "Errors", "Findings overturned", "Cost"], rows),
  };
}

function shadowsSection({ shadows: all }: Stats): Section {
  const rows = all.map(({ reviewer, reference, agreed, missed }) => [
    reviewer,
    reference,
    `${agreed.count} of ${agreed.of}`,
    agreed.tooFew ? "too few to say" : formatRate(agreed),
    `${missed}`,
  ]);
  const columns = ["Reviewer", "Reference", "Same verdict", "Agreement", "Approved what it blocked"];
  return { title: "Shadow reviews", table: buildTable(columns, rows) };
}

function rotSection({ rot: { groups, coverage } }: Stats): Section {
  const lines = ({ share, lines, tooFew }: Rewritten): string =>
    share === null ? "" : `${formatPercent(share)} of ${plural(lines, "line")}${tooFew ? SMALL_SAMPLE_MARK : ""}`;
  const rows = groups.map(({ group, reverted, byHand, rolledBack, within7Days, within30Days }) => [
    group,
    `${reverted.of}${reverted.tooFew ? SMALL_SAMPLE_MARK : ""}`,
    `${reverted.count}${reverted.count > 0 ? ` (${formatPercent(reverted.share)})` : ""}`,
    `${byHand}`,
    `${rolledBack}`,
    lines(within7Days),
    lines(within30Days),
  ]);
  const young = coverage.find(({ oldEnough }) => oldEnough === 0);
  const samples = coverage
    .filter(({ measured, oldEnough }) => measured < oldEnough)
    .map(({ days, measured, oldEnough }) => `${measured} of ${oldEnough} landings at ${days} days`);
  const columns = ["Group", "Landings", "Reverted", "By hand", "Rolled back", "Rewritten in 7 days", "In 30 days"];
  return {
    title: "Rot",
    table: buildTable(columns, rows),
    notes: compact(
      young &&
        groups.length > 0 &&
        `No landing is ${young.days} days old yet, so what is rewritten by then is not known.`,
      samples.length > 0 &&
        `Rewritten lines are from a sample: ${samples.join(", ")}. Each run measures more; --exact measures all that git still has.`,
    ),
  };
}

function substanceSection({ substance: all, landingTime }: Stats): Section {
  const rows = all.map(({ substance, landings, lines, worthIt }) => [
    SUBSTANCE[substance],
    `${landings}`,
    formatPercent(landings / landingTime.landings),
    `${lines ?? ""}`,
    worthIt.of > 0 ? `${worthIt.count} of ${worthIt.of} rated${worthIt.tooFew ? SMALL_SAMPLE_MARK : ""}` : "",
  ]);
  const isUnrated = all.length > 0 && all.every(({ worthIt }) => worthIt.of === 0);
  return {
    title: "Substance",
    table: buildTable(["Change", "Landings", "Share", "Lines", "Worth it"], rows),
    notes: compact(isUnrated && "Say which were worth it, with one key each: nightmill rate"),
  };
}

function lessonsSection({ lessons: all }: Stats): Section {
  const rows = all.map(({ text, topic, at, before, since, lastFailureAt }) => [
    text,
    topic,
    formatClockTime(at),
    `${before}`,
    lastFailureAt === null
      ? "not come back"
      : `came back ${plural(since, "time")}, last ${formatClockTime(lastFailureAt)}`,
  ]);
  return { title: "Lessons", table: buildTable(["Lesson", "Failure", "Written", "In the week before", "Since"], rows) };
}

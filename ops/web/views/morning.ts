import { DAY_MS } from "../../../common/duration.ts";
import { dollars, plural } from "../../../common/format.ts";
import type { Paths } from "../../../config/paths.ts";
import type { Period } from "../../../ledger/queries/period.ts";
import { queryTimeline, type Timeline } from "../../../ledger/queries/timeline.ts";
import type { DocumentModel } from "../../document/model.ts";
import { compact } from "../../format/compact.ts";
import {
  describeEstimate,
  formatCost,
  formatOptionalDuration,
  formatPercent,
  splitLaneTime,
} from "../../format/figures.ts";
import { buildReportDocument, FULL_LIMITS } from "../../report/document.ts";
import { buildReport, type Report } from "../../report/report.ts";
import type { LedgerFacts } from "../../status/facts.ts";

export interface Headline {
  label: string;
  value: string;
  detail: string;
  isUrgent?: boolean;
}

export interface MorningView extends Pick<Report, "hasRun" | "laneTime" | "landingTime" | "pools" | "questions"> {
  content: DocumentModel;
  headlines: Headline[];
  timeline: Timeline;
  /** The owner's rating of each landing, where there is one. */
  ratings: Record<string, boolean | null>;
}

/** Over a longer time its bars would be thinner than a pixel. */
const TIMELINE_MAX_MS = 3 * DAY_MS;

export async function buildMorningView(facts: LedgerFacts, paths: Paths, period: Period): Promise<MorningView> {
  const report = await buildReport(facts, paths, period);
  const { hasRun, laneTime, landingTime, pools, questions, landed, daemon } = report;
  const drawn = { from: Math.max(report.period.from, period.to - TIMELINE_MAX_MS), to: period.to };
  return {
    ...{ hasRun, laneTime, landingTime, pools, questions },
    content: buildReportDocument(report, FULL_LIMITS),
    headlines: headlinesOf(report),
    timeline: queryTimeline(facts.records, drawn, daemon.running),
    ratings: Object.fromEntries(landed.filter(({ verified }) => !verified).map(({ task, worthIt }) => [task, worthIt])),
  };
}

function headlinesOf({ needsYou, counts, spend: { total }, laneTime, landingTime }: Report): Headline[] {
  const { whole, idle } = splitLaneTime(laneTime);
  const shown = total.usd ?? total.listUsd;
  const kind = total.usd === null ? "at list price" : "billed";
  const rest = formatCost({ ...total, estimated: 0, usd: null, listUsd: total.usd === null ? null : total.listUsd });
  return [
    {
      label: "Needs you",
      value: `${counts.needsYou}`,
      detail: [...new Set(needsYou.map(({ kind }) => kind))].join(", ") || "all clear",
      isUrgent: counts.needsYou > 0,
    },
    {
      label: "Landed",
      value: `${counts.landed}`,
      detail: compact(
        counts.landed > 0 && `median ${formatOptionalDuration(landingTime.medianMs)} to land`,
        counts.verified > 0 && `${counts.verified} verified`,
        counts.waiting > 0 && `${counts.waiting} waiting`,
      ).join(", "),
    },
    {
      label: "Spend",
      value: shown !== null ? dollars(shown) : total.calls > 0 ? "unknown" : "none",
      detail:
        shown === null
          ? plural(total.calls, "run")
          : compact(compact(kind, rest).join(" + "), describeEstimate(total)).join(", "),
    },
    {
      label: "Lanes building",
      value: whole > 0 ? formatPercent(laneTime.building / whole) : "–",
      detail: idle[0] ? `most idle time: ${idle[0][0]}` : "",
    },
  ];
}

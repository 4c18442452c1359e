import { dollars, formatLocation, plural } from "../../../common/format.ts";
import type { Calibration } from "../../../gates/review/calibration/calibration.ts";
import type { Spread } from "../../../gates/review/calibration/score.ts";
import { oneLine } from "../../terminal/print.ts";
import { table } from "../../terminal/table.ts";

const HEADINGS = [
  "finders",
  "skeptics",
  "found",
  "recall",
  "false claims refuted",
  "control blockers",
  "calls",
  "cost",
];

export function describeCalibration(result: Calibration): string[] {
  const { reviewer, repeats, scores } = result;
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const tenths = (count: number): string => count.toFixed(1);
  const rows = scores.map((score) => [
    ...[score.finders, score.skeptics].map(String),
    ...[score.found, score.recall].map((share) => formatSpread(share, percent)),
    score.falseClaimsRefuted ? formatSpread(score.falseClaimsRefuted, percent) : "none in the set",
    formatSpread(score.controlBlockers, tenths),
    tenths(score.calls.mean),
    score.usd ? formatSpread(score.usd, dollars) : "unknown",
  ]);
  const names = (ids: string[]): string => ids.join(", ") || "none";
  return [
    "",
    `${oneLine(reviewer)}: ${plural(repeats, "repeat")} scored. Means, with the range over repeats; calls and cost are for one review.`,
    ...(rows.length > 0 ? table([HEADINGS, ...rows]) : []),
    ...formatList("Not scored", result.errors),
    ...formatList(
      "Missed by every finder",
      result.missed.map((one) => `${one.case}/${one.id}, in ${one.times} of ${repeats}`),
    ),
    ...formatList(
      "Findings on the control, which may be real",
      result.controlFindings.map(
        (one) => `${one.case}/${formatLocation(one)} (${one.severity}, ${one.times}x): ${one.claim}`,
      ),
    ),
    ...formatList(
      "Where the judge and line distance disagree",
      result.disagreements.map(
        (one) =>
          `${one.case}/${formatLocation(one)} (judge: ${names(one.byMeaning)}; lines: ${names(one.byLine)}): ${one.claim}`,
      ),
    ),
    "",
    describeRecommendation(result),
  ];
}

function describeRecommendation({ recommended, repeats }: Calibration): string {
  if (!recommended)
    return `No recommendation: ${repeats > 0 ? "no panel blocked any defect" : "no repeat was scored"}.`;
  const caveat = repeats < 3 ? " Fewer than 3 repeats say little about the spread." : "";
  return `Recommended: review: { finders: ${recommended.finders}, skeptics: ${recommended.skeptics} }, the cheapest panel within a standard error of the best.${caveat}`;
}

const formatList = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ["", `${title}:`, ...lines.map((line) => `  ${oneLine(line)}`)] : [];

function formatSpread({ mean, least, most }: Spread, format: (value: number) => string): string {
  return format(least) === format(most) ? format(mean) : `${format(mean)} (${format(least)} to ${format(most)})`;
}

import { plural, shortCommit } from "../../common/format.ts";
import { figure, intervalText } from "../../daemon/research/figures.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { Measurement } from "../../ledger/events/research.ts";
import { formatClockTime } from "../format/time.ts";
import type { QuestionView } from "./questions.ts";

const formatFigure = (value: number | null): string => (value === null ? "not a number" : figure(value));

const describeMeasurement = ({ estimate, se, n }: Measurement): string =>
  `estimate ${formatFigure(estimate)}, standard error ${formatFigure(se)}, n = ${n ?? "not a number"}`;

/** Where a question stands, in a few words. */
export function summarizeQuestion({ stage, class: found, verdict }: QuestionView): string {
  if (stage === "closed") return verdict?.class ? `${verdict.class}, confirmed` : "dropped";
  return stage === "classified" ? `${found}, awaits your verdict` : stage;
}

/** The facts that the owner needs for a verdict, as rows of a label and a text. */
export function listQuestionFacts(view: QuestionView): [string, string][] {
  const { preregistration: rule, result, runs, verdict } = view;
  const rows: [string, string | null | undefined][] = [
    ["Now", view.reason],
    ["Hypothesis", rule?.hypothesis],
    ["Metric", rule?.metric],
    ["Rule", rule && `${rule.direction} of at least ${rule.smallest_effect}, alpha ${rule.alpha}, power ${rule.power}`],
    ...Object.entries(rule?.checks ?? {}).map(([name, check]): [string, string] => [
      "Check",
      `${name}: ${check.passes_if}`,
    ]),
    ["Sealed", rule && `${rule.path} in ${shortCommit(rule.commit)}, sha256 ${rule.hash}`],
    ["Data read", rule && plural(runs.length, "time")],
    ...runs.map(({ number, startedAt, outcome, command, measurement }): [string, string] => [
      `Run ${number}`,
      `${formatClockTime(startedAt)} ${outcome}: ${command}${measurement ? ` (${describeMeasurement(measurement)})` : ""}`,
    ]),
    [
      "Result",
      result && `${describeMeasurement(result)}${result.interval ? `, ${intervalText(result.interval)}` : ""}`,
    ],
    [view.class ?? "No class", view.explanation],
    [
      "Caution",
      view.round > 1 && result ? `This is round ${view.round}, and alpha is not corrected for earlier looks.` : null,
    ],
    ["Verdict", verdict && `${verdict.verdict}${verdict.note ? `: ${verdict.note}` : ""}`],
  ];
  return rows.flatMap(([label, text]) => (text ? [[label, text] as [string, string]] : []));
}

export function describeResearchEvent(event: Event): string | undefined {
  switch (event.kind) {
    case "research.registered":
      return `${event.question} is preregistered, with sha256 ${event.hash.slice(0, 12)}`;
    case "research.refused":
      return event.reason;
    case "research.run":
      return event.run.outcome ? undefined : `${event.question} reads its data, run ${event.run.number}`;
    case "research.classified":
      return `${event.question}: ${event.result.class ?? "no class"}. ${event.result.explanation}`;
    case "research.judged":
      return `Your verdict on ${event.question}: ${event.verdict}`;
    default:
      return undefined;
  }
}

import { barX, dot, type PlotOptions, ruleX } from "@observablehq/plot";
import { Fragment, type JSX } from "preact";
import { useContext } from "preact/hooks";
import type { ResearchSummary } from "../../document/model.ts";
import type { QuestionView } from "../../research/questions.ts";
import { IsLive } from "./api-client.ts";
import { Chart, HORIZONTAL_AXIS } from "./chart.tsx";
import { RequestButton } from "./controls.tsx";

const LEGEND = {
  estimate: "var(--accent)",
  interval: "var(--accent-faint)",
  "no effect": "var(--grey)",
  "smallest effect of interest": "var(--warm)",
};

export function Question({
  question,
  title,
  headline,
  facts,
  view,
}: ResearchSummary & { view?: QuestionView }): JSX.Element {
  const isLive = useContext(IsLive);
  const awaitsVerdict = view?.stage === "classified" || view?.stage === "suspected bug";
  const request = (verdict: string) => ({ kind: "verdict" as const, question, verdict });
  return (
    <article class="research-question" aria-label={title} tabIndex={-1}>
      <div class="title-row">
        <strong>{title}</strong>
        <span class="pill" data-state={awaitsVerdict ? "held" : "waiting"}>
          {headline}
        </span>
      </div>
      {view?.result?.interval && (
        <Chart label="The result and its interval" data={view} draw={drawResult} legend={LEGEND} />
      )}
      <dl>
        {facts.map(([label, text]) => (
          <Fragment key={label + text}>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </Fragment>
        ))}
      </dl>
      {isLive && awaitsVerdict && (
        <div class="answers">
          {view.class && (
            <RequestButton
              request={request("confirm")}
              confirmation={view.class === "KILL" ? "A confirmed KILL is never reopened." : undefined}
              isMain
            >
              Confirm {view.class}
            </RequestButton>
          )}
          <RequestButton request={request("reopen")}>Measure again</RequestButton>
          <RequestButton request={request("drop")} confirmation="Close this question without a result?">
            Drop
          </RequestButton>
        </div>
      )}
    </article>
  );
}

export const showQuestion = (title: string): void =>
  document.querySelector<HTMLElement>(`.research-question[aria-label="${CSS.escape(title)}"]`)?.focus();

function drawResult({ result, preregistration: rule }: QuestionView): PlotOptions {
  const smallest = rule && rule.smallest_effect * (rule.direction === "increase" ? 1 : -1);
  return {
    ...{ height: 56, marginTop: 0, marginBottom: 26, x: { ...HORIZONTAL_AXIS, nice: true, inset: 12 } },
    marks: [
      barX([result?.interval], {
        x1: "low",
        x2: "high",
        fill: "var(--accent-faint)",
        rx: 4,
        insetTop: 9,
        insetBottom: 9,
      }),
      ruleX([0], { stroke: "var(--grey)", strokeWidth: 2 }),
      ruleX([smallest], { stroke: "var(--warm)", strokeWidth: 2 }),
      dot([result], { x: "estimate", r: 5, fill: "var(--accent)" }),
    ],
  };
}

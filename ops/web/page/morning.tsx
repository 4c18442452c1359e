import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import type { IdleCause } from "../../../ledger/events/factory.ts";
import type { Row } from "../../document/model.ts";
import type { ActionItem } from "../../report/action-items.ts";
import type { MorningView } from "../views/morning.ts";
import type { Action } from "../views/task.ts";
import { IsLive, useView } from "./api-client.ts";
import { Rating, RequestButton, TaskActions } from "./controls.tsx";
import { NightChart, PoolChart, type Split, SplitChart } from "./night-charts.tsx";
import { Card, Heading, Loaded, Periods, SectionCard, TaskLink } from "./parts.tsx";
import { Question, showQuestion } from "./research.tsx";

const PERIODS = { "Last night": undefined, "24 hours": "24h", "7 days": "7d" };
const ACTIONS: Partial<Record<ActionItem["kind"], Action[]>> = {
  held: ["retry", "cancel"],
  question: ["retry", "cancel"],
  approval: ["approve", "retry", "cancel"],
  proposal: ["approve", "cancel"],
  plan: ["approve", "cancel"],
};
const IDLE_COLOURS: Record<IdleCause, string> = {
  "no work": "var(--idle)",
  schedule: "var(--line)",
  dependencies: "var(--grey)",
  "merge queue": "var(--accent-faint)",
  paused: "var(--soft)",
  quota: "var(--warm)",
  budget: "var(--wait)",
  "agent out": "var(--violet)",
  "red base": "var(--bad)",
  trouble: "var(--teal)",
};

export function LiveMorning({ since }: { since?: string }): JSX.Element {
  return (
    <Loaded {...useView<MorningView>("morning", since ? { since } : {}, 5000)}>
      {(view) => (
        <Morning view={view}>
          <Periods tab="morning" since={since} periods={PERIODS} />
        </Morning>
      )}
    </Loaded>
  );
}

export function Morning({ view, children }: { view: MorningView; children?: ComponentChildren }): JSX.Element {
  const { content, headlines, timeline, ratings, hasRun } = view;
  const section = (title: string) => content.sections.find((one) => one.title === title);
  const actionItems = section("Needs you");
  const research = section("Research");
  const time = section("Time");
  const rating = ({ task = "" }: Row) =>
    Object.hasOwn(ratings, task) && <Rating task={task} worthIt={ratings[task] ?? null} />;
  return (
    <>
      <Heading title="The morning" about={hasRun ? content.title : content.summary}>
        {children}
      </Heading>
      <dl class="headlines">
        {headlines.map(({ label, value, detail, isUrgent }) => (
          <div key={label} data-urgent={isUrgent}>
            <dt>{label}</dt>
            <dd>{value}</dd>
            <dd>{detail}</dd>
          </div>
        ))}
      </dl>
      <SectionCard section={actionItems}>
        <ul class="rows">
          {actionItems?.actionItems?.map((item) => (
            <ActionItemRow key={item.task ?? `${item.title}${item.next}`} {...item} />
          ))}
        </ul>
      </SectionCard>
      {timeline.stretches.length > 0 && (
        <Card title="The night">
          <NightChart timeline={timeline} />
        </Card>
      )}
      <SectionCard section={section("Landed")} extra={useContext(IsLive) ? rating : undefined} />
      <SectionCard section={section("Agents")} />
      <SectionCard section={section("Waiting")} />
      <SectionCard section={research}>
        {research?.researchSummaries?.map((summary) => (
          <Question
            key={summary.question}
            {...summary}
            view={view.questions.find(({ id }) => id === summary.question)}
          />
        ))}
      </SectionCard>
      <div class="pair">
        <SectionCard section={section("Spend")}>
          <PoolChart pools={view.pools} />
        </SectionCard>
        {time && <Time {...view} />}
      </div>
    </>
  );
}

function ActionItemRow({ kind, task, title, reason, details, next }: ActionItem): JSX.Element {
  const isLive = useContext(IsLive);
  const actions = isLive ? ACTIONS[kind] : undefined;
  return (
    <li>
      <span class="pill" data-state={kind === "proposal" ? "ready" : kind === "alert" ? "reverted" : "held"}>
        {kind}
      </span>
      <div>
        <strong>
          <TaskLink task={actions && task}>{title}</TaskLink>
        </strong>
        {reason && <p>{reason}</p>}
        {details && <pre class="grounds">{details}</pre>}
        {next && <code>{next}</code>}
      </div>
      {isLive && kind === "alert" && next?.includes("nightmill resume") && (
        <RequestButton request={{ kind: "resume" }}>Resume</RequestButton>
      )}
      {kind === "verdict" && (
        <button type="button" onClick={() => showQuestion(title)}>
          See the result
        </button>
      )}
      {task && actions && (
        <TaskActions task={task} actions={actions} note={kind === "question" ? "Your answer" : undefined} />
      )}
    </li>
  );
}

function Time({ laneTime, landingTime }: MorningView): JSX.Element {
  const idle = Object.entries(IDLE_COLOURS).map(([cause, colour]): Split[number] => [
    cause,
    laneTime.idle[cause as IdleCause] ?? 0,
    colour,
  ]);
  const landing: Split = [
    ["gates", landingTime.gatesMs ?? 0, "var(--accent)"],
    ["review", landingTime.reviewMs ?? 0, "var(--violet)"],
    ["queue", landingTime.queueMs ?? 0, "var(--grey)"],
  ];
  return (
    <Card title="Time">
      <SplitChart
        label="Lanes: building, and idle by cause"
        split={[["building", laneTime.building, "var(--good)"], ...idle.sort((a, b) => b[1] - a[1])]}
      />
      <SplitChart label="The average landing, from builder to branch" split={landing} />
    </Card>
  );
}

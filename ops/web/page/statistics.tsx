import { type BarXOptions, barX, dot, type PlotOptions, rectY, ruleY } from "@observablehq/plot";
import type { JSX } from "preact";
import type { Rate } from "../../../ledger/queries/rate.ts";
import { formatDuration } from "../../format/time.ts";
import type { RotGroup } from "../../stats/rot.ts";
import type { Stats } from "../../stats/stats.ts";
import type { StatsView } from "../views/stats.ts";
import { useView } from "./api-client.ts";
import { Chart, HORIZONTAL_AXIS, horizontalLayout } from "./chart.tsx";
import { Heading, Loaded, Periods, SectionCard } from "./parts.tsx";

const PERIODS = { "7 days": "7d", "30 days": "30d", "90 days": undefined, All: "all" };
const SUBSTANCE = { code: "var(--accent)", tests: "var(--teal)", docs: "var(--warm)", other: "var(--grey)" };

export function Statistics({ since }: { since?: string }): JSX.Element {
  return (
    <Loaded {...useView<StatsView>("stats", since ? { since } : {})}>
      {({ stats, content }) => (
        <>
          <Heading title="Statistics" about={`${content.title} · ${content.summary}`}>
            <Periods tab="stats" since={since} periods={PERIODS} />
          </Heading>
          {content.sections.map((section) => (
            // Its chart has every day, and a tip with the figures of each.
            <SectionCard
              key={section.title}
              section={section.title === "Landings by day" ? { title: section.title } : section}
            >
              {CHARTS[section.title]?.(stats)}
            </SectionCard>
          ))}
          {content.sections.length === 0 && <p class="empty">Nothing was built in this time.</p>}
          <p class="note">{content.footnote}</p>
        </>
      )}
    </Loaded>
  );
}

const CHARTS: Record<string, (stats: Stats) => JSX.Element | false> = {
  "Landings by day": ({ days }) => (
    <Chart
      label="Landings by day and substance"
      data={days}
      draw={drawDays}
      legend={{ ...SUBSTANCE, "paler: a partial day": "var(--idle)" }}
    />
  ),
  Builders: ({ builders }) =>
    rates(
      "Landed at the first try",
      builders.map(({ tier, model, firstTry }) => [`${tier} ${model}`, firstTry]),
    ),
  Gates: ({ gates }) => (
    <Chart
      label="Time of each gate"
      data={gates}
      draw={drawGates}
      legend={{ median: "var(--accent)", p90: "var(--accent-faint)" }}
    />
  ),
  Reviewers: ({ reviewers }) =>
    rates(
      "Rejected",
      reviewers.map(({ reviewer, rejected }) => [reviewer, rejected]),
    ),
  Rot: ({ rot: { groups } }) =>
    groups.some(({ within7Days }) => !within7Days.tooFew) && (
      <Chart
        label="Landed lines that were rewritten"
        data={groups}
        draw={drawRot}
        legend={{
          "rewritten in 7 days": "var(--warm)",
          "in 30 days": "var(--wait)",
          "paler: a small sample": "var(--idle)",
        }}
      />
    ),
};

function drawDays(days: Stats["days"], width: number): PlotOptions {
  const parts = days.flatMap((day, at) => {
    const counts = { ...day, other: day.landings - day.code - day.tests - day.docs };
    return (["code", "tests", "docs", "other"] as const).map((kind) => ({ ...day, at, kind, count: counts[kind] }));
  });
  const every = Math.ceil(days.length / (width / 70));
  const most = Math.max(...days.map(({ landings }) => landings));
  return {
    ...{ height: 200, marginLeft: 36, marginRight: 0 },
    x: {
      // A lone day would be a bar as wide as the page.
      ...{ domain: [-0.5, Math.max(days.length, 7) - 0.5], label: null, tickSize: 0 },
      ticks: days.map((_, at) => at).filter((at) => at % every === 0),
      tickFormat: (at) => days[at]?.day.slice(5),
    },
    y: { grid: true, label: null, tickSize: 0, ticks: Math.min(most, 5), tickFormat: "d" },
    marks: [
      rectY(parts, {
        ...{ x1: ({ at }) => at - 0.42, x2: ({ at }) => at + 0.42, y: "count", tip: "x" },
        ...{
          fill: (part: (typeof parts)[number]) => SUBSTANCE[part.kind],
          fillOpacity: ({ partial }) => (partial ? 0.5 : 1),
        },
        title: ({ day, partial, landings, tasks, code, tests, docs }) =>
          `${day}${partial ? ", partial" : ""}\n${landings} landings of ${tasks} tasks\n${code} code, ${tests} tests, ${docs} docs`,
      }),
      ruleY([0], { stroke: "var(--line)" }),
    ],
  };
}

function rates(label: string, rows: [string, Rate][]): JSX.Element | false {
  const known = rows.filter(([, { of }]) => of > 0).map(([name, rate]) => ({ name, ...rate }));
  const legend = { [label.toLowerCase()]: "var(--accent)", "95% interval": "var(--accent-faint)" };
  return known.length > 0 && <Chart label={label} data={known} draw={drawRates} legend={legend} />;
}

const drawRates = (rows: (Rate & { name: string })[], width: number): PlotOptions => ({
  ...horizontalLayout(
    rows.map(({ name }) => name),
    width,
  ),
  x: { ...HORIZONTAL_AXIS, domain: [0, 1], tickFormat: "%" },
  marks: [
    barX(rows, { y: "name", x1: "low", x2: "high", fill: "var(--accent-faint)", rx: 4, insetTop: 3, insetBottom: 3 }),
    dot(rows, { y: "name", x: "share", r: 5, fill: "var(--accent)" }),
  ],
});

const drawGates = (gates: Stats["gates"], width: number): PlotOptions => ({
  ...horizontalLayout(
    gates.map(({ gate }) => gate),
    width,
  ),
  x: { ...HORIZONTAL_AXIS, tickFormat: (ms) => formatDuration(ms) },
  marks: [
    barX(gates, { y: "gate", x: "p90Ms", fill: "var(--accent-faint)", rx: 3 }),
    barX(gates, { y: "gate", x: "medianMs", fill: "var(--accent)", rx: 3 }),
  ],
});

const drawRot = (groups: RotGroup[], width: number): PlotOptions => ({
  ...horizontalLayout(
    groups.map(({ group }) => group),
    width,
  ),
  x: {
    ...HORIZONTAL_AXIS,
    tickFormat: ".0%",
    domain: [
      0,
      Math.max(0.05, ...groups.flatMap((group) => [group.within7Days.share ?? 0, group.within30Days.share ?? 0])),
    ],
  },
  marks: [
    barX(groups, { ...rewritten("within30Days"), fill: "var(--wait)", rx: 3 }),
    barX(groups, { ...rewritten("within7Days"), fill: "var(--warm)", rx: 2, insetTop: 4, insetBottom: 4 }),
  ],
});

const rewritten = (horizon: "within7Days" | "within30Days"): BarXOptions => ({
  y: "group",
  x: (group: RotGroup) => group[horizon].share,
  fillOpacity: (group: RotGroup) => (group[horizon].tooFew ? 0.45 : 1),
});

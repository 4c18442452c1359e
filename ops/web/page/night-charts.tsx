import { barX, dot, gridX, type PlotOptions, pointer, text, tip } from "@observablehq/plot";
import type { JSX } from "preact";
import { useCallback, useContext } from "preact/hooks";
import { DAY_MS } from "../../../common/duration.ts";
import type { Timeline, TimelineBar } from "../../../ledger/queries/timeline.ts";
import { formatClockTime, formatDuration } from "../../format/time.ts";
import type { PoolStatus } from "../../status/status.ts";
import { IsLive } from "./api-client.ts";
import { Chart, HORIZONTAL_AXIS, horizontalLayout } from "./chart.tsx";
import { taskAddress } from "./parts.tsx";

const COLOURS = {
  "landed, passed": "var(--good)",
  failed: "var(--bad)",
  "under way": "var(--accent)",
  "cut off or held": "var(--grey)",
  "idle for quota or an incident": "var(--wait)",
  idle: "var(--idle)",
};
const OUTCOMES = {
  passed: "landed, passed",
  failed: "failed",
  running: "under way",
  other: "cut off or held",
} as const;
const LOST_TIME_CAUSES = ["quota", "budget", "agent out", "red base", "trouble"];
const OFF_LANE = ["jobs", "gates", "review", "landed", "deploys"];
const ROW_HEIGHT = 30;
const BAR_HEIGHT = 23;
const MARGIN_LEFT = 60;
const CHARACTER_WIDTH = 6.4;
const TRACKS_MAX = 3;

const categoryOf = ({ outcome, label }: TimelineBar): keyof typeof COLOURS =>
  outcome !== "idle" ? OUTCOMES[outcome] : LOST_TIME_CAUSES.includes(label) ? "idle for quota or an incident" : "idle";

export function NightChart({ timeline }: { timeline: Timeline }): JSX.Element {
  const isLive = useContext(IsLive);
  const draw = useCallback((data: Timeline, width: number) => drawNight(data, width, isLive), [isLive]);
  const seen = new Set<string>(timeline.stretches.map(categoryOf));
  const legend = Object.fromEntries(Object.entries(COLOURS).filter(([category]) => seen.has(category)));
  return <Chart label="What each lane did, over time" data={timeline} draw={draw} legend={legend} />;
}

function drawNight({ stretches, landings }: Timeline, width: number, isLive: boolean): PlotOptions {
  const used = new Set([...stretches.map(({ row }) => row), ...landings.map(() => "landed")]);
  const rows = [...[...used].filter((row) => !OFF_LANE.includes(row)), ...OFF_LANE.filter((row) => used.has(row))];
  // The hours in which a daemon only waited for the morning would squeeze the night.
  const work = stretches.filter((stretch) => categoryOf(stretch) !== "idle");
  const framed = work.length > 0 ? work : stretches;
  const from = framed.reduce((least, stretch) => Math.min(least, stretch.from), Number.POSITIVE_INFINITY);
  const to = [...framed.map((stretch) => stretch.to), ...landings.map(({ at }) => at)].reduce(
    (a, b) => Math.max(a, b),
    from,
  );
  const bars = stretches
    .filter((stretch) => stretch.to > from && stretch.from < to)
    .map((stretch) => ({ ...stretch, from: Math.max(from, stretch.from), to: Math.min(to, stretch.to) }));
  const pixelMs = (to - from) / (width - MARGIN_LEFT);
  const href = ({ task }: { task: string | null }) => (isLive && task ? taskAddress(task) : undefined);
  const caption = (bar: TimelineBar): string => {
    const name = bar.task ?? bar.label;
    const room = Math.floor(((bar.to - bar.from) / pixelMs - 10) / CHARACTER_WIDTH);
    return name.length <= room ? name : room > 4 ? `${name.slice(0, room - 1)}…` : "";
  };
  const ticks = Math.min(Math.max(2, width / 120), (to - from) / 1000);
  return {
    height: rows.length * ROW_HEIGHT + 26,
    ...{ marginLeft: MARGIN_LEFT, marginRight: 6, marginTop: 0, marginBottom: 26 },
    x: {
      type: "time",
      domain: [from, to],
      ticks,
      tickSize: 0,
      label: null,
      tickFormat: (date) => timeTick(date, to - from),
    },
    y: { domain: rows, label: null, tickSize: 0, padding: 0.2 },
    marks: [
      gridX({ ticks }),
      rows.flatMap((row) => {
        const tracks = splitIntoTracks(bars.filter((bar) => bar.row === row));
        const height = BAR_HEIGHT / tracks.length;
        return tracks.map((track, at) =>
          barX(track, {
            ...{ x1: "from", x2: (bar) => Math.max(bar.to, bar.from + 3 * pixelMs), y: "row", href, rx: 3 },
            ...{ insetRight: 1, insetTop: at * height, insetBottom: (tracks.length - 1 - at) * height + 1 },
            fill: (bar) => COLOURS[categoryOf(bar)],
          }),
        );
      }),
      text(
        bars.filter((bar) => !OFF_LANE.includes(bar.row) && caption(bar)),
        {
          ...{ x: "from", y: "row", text: caption, textAnchor: "start", dx: 6, fontSize: 11, pointerEvents: "none" },
          fill: (bar) => (bar.outcome === "idle" ? "var(--soft)" : "var(--on-colour)"),
        },
      ),
      dot(landings, {
        x: "at",
        y: () => "landed",
        r: 4.5,
        fill: "var(--good)",
        stroke: "var(--card)",
        title: "task",
        href,
      }),
      tip(bars, pointer({ x1: "from", x2: "to", y: "row", title: describe, lineWidth: 30, pointerEvents: "none" })),
    ],
  };
}

const describe = (bar: TimelineBar): string =>
  `${bar.label}\n${bar.row}: ${categoryOf(bar)}\n${formatClockTime(bar.from)}, for ${formatDuration(bar.to - bar.from)}`;

/** Gates and reviews run side by side, and would hide each other in one row. */
function splitIntoTracks(bars: TimelineBar[]): TimelineBar[][] {
  const tracks: TimelineBar[][] = [];
  for (const bar of bars.sort((a, b) => a.from - b.from)) {
    const free = tracks.find((track) => (track.at(-1)?.to ?? 0) <= bar.from) ?? tracks[TRACKS_MAX - 1];
    if (free) free.push(bar);
    else tracks.push([bar]);
  }
  return tracks;
}

function timeTick(date: Date, spanMs: number): string {
  const time = date.toTimeString().slice(0, spanMs < 600_000 ? 8 : 5);
  return spanMs > DAY_MS ? `${date.toDateString().slice(0, 3)} ${time}` : time;
}

export type Split = [name: string, ms: number, colour: string][];

export function SplitChart({ label, split }: { label: string; split: Split }): JSX.Element | null {
  const parts = split.filter(([, ms]) => ms > 0);
  if (parts.length === 0) return null;
  const legend = Object.fromEntries(
    parts.map(([name, ms, colour]) => [`${name} ${formatDuration(Math.round(ms))}`, colour]),
  );
  return (
    <>
      <h3>{label}</h3>
      <Chart label={label} data={parts} draw={drawSplit} legend={legend} />
    </>
  );
}

const drawSplit = (parts: Split): PlotOptions => ({
  ...{ height: 14, margin: 0, x: { axis: null } },
  marks: [barX(parts, { x: ([, ms]) => ms, fill: ([, , colour]) => colour, rx: 3, insetRight: 1.5 })],
});

export function PoolChart({ pools }: { pools: PoolStatus[] }): JSX.Element | null {
  const windows = pools.flatMap((pool) =>
    pool.windows.map(({ name, used }) => ({ name: `${pool.name}, ${name}`, used })),
  );
  return windows.length > 0 ? (
    <Chart label="Quota used" data={windows} draw={drawPools} legend={{ "quota used": "var(--warm)" }} />
  ) : null;
}

const drawPools = (windows: { name: string; used: number }[], width: number): PlotOptions => ({
  ...horizontalLayout(
    windows.map(({ name }) => name),
    width,
  ),
  x: { ...HORIZONTAL_AXIS, domain: [0, 1], tickFormat: "%", clamp: true },
  marks: [
    barX(windows, { y: "name", x1: 0, x2: 1, fill: "var(--idle)", rx: 3 }),
    barX(windows, { y: "name", x: "used", fill: "var(--warm)", rx: 3 }),
  ],
});

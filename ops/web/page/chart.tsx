import { type PlotOptions, plot } from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface ChartProps<Data> {
  /** What it shows, for those who cannot see it. */
  label: string;
  data: Data;
  draw: (data: Data, width: number) => PlotOptions;
  /** Colours by name. */
  legend?: Record<string, string>;
}

export function Chart<Data>({ label, data, draw, legend = {} }: ChartProps<Data>): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    // Drawing again would take away the tooltip that is being read.
    if (width === 0 || box.current?.matches(":hover:not(:empty)")) return;
    const style = { fontFamily: "inherit", fontSize: "12px", overflow: "visible" };
    const figure = plot({ width, style, ...draw(data, width) });
    // The tables have the same links, without a stop of the Tab key at every bar.
    for (const link of figure.querySelectorAll("a")) link.setAttribute("tabindex", "-1");
    box.current?.replaceChildren(figure);
  }, [data, draw, width]);
  return (
    <figure class="chart">
      <div ref={box} role="img" aria-label={label} />
      <figcaption>
        {Object.entries(legend).map(([name, colour]) => (
          <span key={name}>
            <i style={{ background: colour }} />
            {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

const ROW_HEIGHT = 26;

/** The layout of a horizontal chart with a row for each name. */
export const horizontalLayout = (names: string[], width: number): PlotOptions => ({
  height: names.length * ROW_HEIGHT + 26,
  ...{ marginTop: 0, marginRight: 18, marginBottom: 26 },
  marginLeft: Math.min(width / 2, 16 + 7 * Math.max(...names.map((name) => name.length))),
  y: { domain: names, label: null, tickSize: 0, padding: 0.35, type: "band" },
});
export const HORIZONTAL_AXIS = { grid: true, label: null, tickSize: 0, ticks: 4 };

import { dollars, plural } from "../../common/format.ts";
import type { Usage } from "../../ledger/events/agent-run.ts";
import type { LaneTime } from "../../ledger/queries/lane-time.ts";
import type { Rate } from "../../ledger/queries/rate.ts";
import type { Cost } from "../../ledger/queries/spend.ts";
import type { PoolStatus } from "../status/status.ts";
import { compact } from "./compact.ts";
import { clockTime, duration } from "./time.ts";

/** A share that is neither none nor all is never rounded to either. */
export function percent(share: number | null): string {
  if (share === null) return "";
  const rounded = Math.round(share * 100);
  return rounded === 0 && share > 0 ? "<1%" : rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

/** Marks a figure from a small sample. */
export const FEW = "*";

export function rateInWords({ share, low, high, tooFew }: Rate): string {
  if (share === null) return "";
  return `${percent(share)}${tooFew ? FEW : ` (${percent(low).replace("%", "")}–${percent(high)})`}`;
}

export const span = (ms: number | null): string => (ms === null ? "" : duration(Math.round(ms)));

export function tokenCount(tokens: number): string {
  const [unit, size] = tokens >= 1e9 ? ["G", 1e9] : tokens >= 1e6 ? ["M", 1e6] : tokens >= 1e3 ? ["k", 1e3] : ["", 1];
  return `${Number((tokens / size).toPrecision(3))}${unit} tokens`;
}

export function costInWords({ calls, usd, listUsd, unpriced }: Cost): string {
  if (calls > 0 && unpriced === calls) return "cost unknown";
  return compact(
    usd !== null && dollars(usd),
    listUsd !== null && `${dollars(listUsd)} at list price`,
    unpriced > 0 && `${plural(unpriced, "call")} of unknown cost`,
  ).join(" + ");
}

/** All the lane time, and the causes of idleness that took a share of it worth naming, largest first. */
export function laneShares({ building, idle }: LaneTime): { whole: number; idle: [cause: string, ms: number][] } {
  const causes = Object.entries(idle).sort(([, a], [, b]) => b - a);
  const whole = causes.reduce((sum, [, ms]) => sum + ms, building);
  return { whole, idle: causes.filter(([, ms]) => ms >= whole / 200) };
}

export const quotaInWords = ({ windows, limitedUntil, laneTimeLostMs }: PoolStatus): string[] =>
  compact(
    ...windows.map(({ name, used, resetsAt }) => `${name} ${percent(used)} used, resets ${clockTime(resetsAt)}`),
    limitedUntil && `out until ${clockTime(limitedUntil)}`,
    laneTimeLostMs > 0 && `${span(laneTimeLostMs)} of lane time lost`,
  );

export function runCost({ costUsd, metered }: Usage): string {
  return costUsd === undefined ? "cost unknown" : `${dollars(costUsd)}${metered === false ? " at list price" : ""}`;
}

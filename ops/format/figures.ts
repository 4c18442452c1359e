import { dollars, plural } from "../../common/format.ts";
import type { Usage } from "../../ledger/events/agent-run.ts";
import type { LaneTime } from "../../ledger/queries/lane-time.ts";
import type { Rate } from "../../ledger/queries/rate.ts";
import type { Cost } from "../../ledger/queries/spend.ts";
import type { PoolStatus } from "../status/status.ts";
import { compact } from "./compact.ts";
import { formatClockTime, formatDuration } from "./time.ts";

/** Never rounds to 0% or 100%: those are shown only when exact. */
export function formatPercent(share: number | null): string {
  if (share === null) return "";
  const rounded = Math.round(share * 100);
  return rounded === 0 && share > 0 ? "<1%" : rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

/** Marks a figure from a small sample. */
export const SMALL_SAMPLE_MARK = "*";

export function formatRate({ share, low, high, tooFew }: Rate): string {
  if (share === null) return "";
  return `${formatPercent(share)}${tooFew ? SMALL_SAMPLE_MARK : ` (${formatPercent(low).replace("%", "")}–${formatPercent(high)})`}`;
}

export const formatOptionalDuration = (ms: number | null): string =>
  ms === null ? "" : formatDuration(Math.round(ms));

export function formatTokens(tokens: number): string {
  const [unit, size] = tokens >= 1e9 ? ["G", 1e9] : tokens >= 1e6 ? ["M", 1e6] : tokens >= 1e3 ? ["k", 1e3] : ["", 1];
  return `${Number((tokens / size).toPrecision(3))}${unit} tokens`;
}

export function formatCost({ calls, usd, listUsd, unpriced, estimated }: Cost): string {
  if (calls > 0 && unpriced === calls) return "cost unknown";
  const known = compact(usd !== null && dollars(usd), listUsd !== null && `${dollars(listUsd)} at list price`);
  const mark = known.length > 0 && describeEstimate({ calls, unpriced, estimated });
  return compact(
    known.join(" + ") + (mark ? ` (${mark})` : ""),
    unpriced > 0 && `${plural(unpriced, "run")} of unknown cost`,
  ).join(" + ");
}

export function describeEstimate({ calls, unpriced, estimated }: Omit<Cost, "usd" | "listUsd">): string | undefined {
  if (!estimated) return undefined;
  return estimated >= calls - unpriced ? "estimated" : "partly estimated";
}

/** The total lane time, and the causes of idleness that took at least 0.5% of it, largest first. */
export function splitLaneTime({ building, idle }: LaneTime): { whole: number; idle: [cause: string, ms: number][] } {
  const causes = Object.entries(idle).sort(([, a], [, b]) => b - a);
  const whole = causes.reduce((sum, [, ms]) => sum + ms, building);
  return { whole, idle: causes.filter(([, ms]) => ms >= whole / 200) };
}

export const describeQuota = ({
  windows,
  limitedUntil,
  limitReason,
  agentLimits,
  laneTimeLostMs,
}: PoolStatus): string[] =>
  compact(
    ...windows.map(
      ({ name, used, resetsAt }) => `${name} ${formatPercent(used)} used, resets ${formatClockTime(resetsAt)}`,
    ),
    limitedUntil && `out until ${formatClockTime(limitedUntil)}: ${limitReason}`,
    ...agentLimits.map(({ agent, until, reason }) => `${agent} is out until ${formatClockTime(until)}: ${reason}`),
    laneTimeLostMs > 0 && `${formatOptionalDuration(laneTimeLostMs)} of lane time lost`,
  );

export function formatRunCost({ costUsd, metered, estimated }: Usage): string {
  if (costUsd === undefined) return "cost unknown";
  return `${dollars(costUsd)}${metered === false ? " at list price" : ""}${estimated ? " (estimated)" : ""}`;
}

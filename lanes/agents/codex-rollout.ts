import { join } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import type { QuotaReading, Session, Usage } from "../../ledger/events/agent-run.ts";
import { listFolder, readJsonLines } from "./cli-files.ts";

/** Codex's token counts for a whole conversation, under its own names. */
export type Totals = NonNullable<Session["carried"]>;

export interface Rollout {
  totals?: Totals;
  quota?: QuotaReading;
  model?: string;
}

interface QuotaWindow {
  used_percent: number;
  window_minutes?: number;
  resets_at?: number;
}
interface RateLimits {
  primary?: QuotaWindow;
  secondary?: QuotaWindow;
  credits?: { has_credits?: boolean };
}
interface Entry {
  timestamp: string;
  type: string;
  payload?: { type?: string; model?: string; info?: { total_token_usage?: Totals }; rate_limits?: RateLimits };
}

const WEEK_MINUTES = 7 * 24 * 60;

/** Reads Codex's session file from `sinceMs` on. Only this file has the quota, and the token counts of a failed run. */
export async function readRollout(cliHome: string, id: string, sinceMs = 0): Promise<Rollout> {
  const rollout: Rollout = {};
  for await (const { timestamp, type, payload } of readJsonLines<Entry>(findRollout(cliHome, id))) {
    if (!payload || Date.parse(timestamp) < sinceMs) continue;
    if (type === "turn_context") rollout.model = payload.model;
    if (payload.type !== "token_count") continue;
    rollout.totals = payload.info?.total_token_usage ?? rollout.totals;
    rollout.quota = quotaOf(payload.rate_limits ?? {}) ?? rollout.quota;
  }
  return rollout;
}

export function usageBetween(before: Totals | undefined, after: Totals): Usage {
  const increase = (name: string): number => Math.max(0, Number(after[name] ?? 0) - Number(before?.[name] ?? 0));
  const cachedTokens = increase("cached_input_tokens");
  return {
    inputTokens: increase("input_tokens") - cachedTokens,
    cachedTokens,
    outputTokens: increase("output_tokens"),
  };
}

/** Session files are in one folder per local day, and a session id starts with its creation time. */
function findRollout(cliHome: string, id: string): string | undefined {
  const madeAt = Number.parseInt(id.replace("-", "").slice(0, 12), 16) || 0;
  return [madeAt, madeAt - DAY_MS, madeAt + DAY_MS]
    .map((time) => join(cliHome, "sessions", ...new Date(time).toISOString().slice(0, 10).split("-")))
    .flatMap((day) => listFolder(day).map((name) => join(day, name)))
    .find((file) => file.endsWith(`${id}.jsonl`));
}

function quotaOf({ primary, secondary, credits }: RateLimits): QuotaReading | undefined {
  const windows = Object.entries({ primary, secondary }).flatMap(([name, window]) => {
    if (!window?.resets_at) return [];
    const weekly = (window.window_minutes ?? 0) >= WEEK_MINUTES;
    return { name, weekly, used: window.used_percent / 100, resetsAt: window.resets_at * 1000 };
  });
  // Once a quota window is used up, Codex spends purchased credits without asking.
  const overage = Boolean(credits?.has_credits) && windows.some(({ used }) => used >= 1);
  return windows.length > 0 ? { windows, overage } : undefined;
}

import type { Tier } from "../../config/tiers.ts";
import type { ChangeSize, Origin } from "../events/task.ts";
import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

export interface Landing {
  seq: number;
  at: number;
  task: string;
  title: string;
  commit: string;
  origin: Origin;
  /** Its checks passed with nothing to change. */
  verified: boolean;
  tier: Tier | null;
  model: string | null;
  attempts: number;
  size: ChangeSize | null;
  /** Who approved it: an agent, or `owner`. */
  reviewer: string | null;
  sameVendor: boolean;
  reverted: "by hand" | "by nightmill" | null;
  rolledBack: boolean;
  worthIt: boolean | null;
}

/** From the builder's exit to the confirmed push, in milliseconds. The three parts are means; they sum to the mean. */
export interface LandingTime {
  landings: number;
  medianMs: number | null;
  p90Ms: number | null;
  longestMs: number | null;
  gatesMs: number | null;
  reviewMs: number | null;
  queueMs: number | null;
  /** The share of landings that ran no gate, because their tree had already passed. */
  cachedShare: number | null;
}

/** Selects the rows of `efforts` that moved the branch: not the tasks that were verified with nothing to change. */
export const LANDED = "verified = 0";

const jsonBoolean = (column: string): string => `json(CASE ${column} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END)`;

function queryLandings(ledger: LedgerReader, period: Period, condition: string, limit: number): Landing[] {
  const sql = `SELECT json_object('seq', seq, 'at', at, 'task', task, 'title', title, 'commit', commit_id, 'origin', origin,
      'verified', ${jsonBoolean("verified")}, 'tier', tier, 'model', model, 'attempts', attempts,
      'size', iif(files IS NULL, NULL, json_object('files', files, 'added', added, 'removed', removed, 'substance', substance)),
      'reviewer', reviewer, 'sameVendor', ${jsonBoolean("same_vendor IS 1")}, 'reverted', reverted,
      'rolledBack', ${jsonBoolean("rolled_back")}, 'worthIt', ${jsonBoolean("worth_it")}) AS landing
    FROM landings WHERE ${IN_PERIOD} AND ${condition} ORDER BY at DESC, seq DESC LIMIT :limit`;
  return queryPeriod<{ landing: string }>(ledger, period, sql, { limit })
    .map(({ landing }) => JSON.parse(landing))
    .reverse();
}

/** The latest `limit` landings, oldest first. */
export const queryLatestLandings = (ledger: LedgerReader, period: Period, limit: number): Landing[] =>
  queryLandings(ledger, period, "1", limit);

export const queryUnratedLandings = (ledger: LedgerReader, period: Period, limit: number): Landing[] =>
  queryLandings(ledger, period, `${LANDED} AND origin = 'line' AND worth_it IS NULL AND reverted IS NULL`, limit);

export const countVerifiedTasks = (ledger: LedgerReader, period: Period): number =>
  queryPeriod<{ n: number }>(ledger, period, `SELECT count(*) AS n FROM efforts WHERE ${IN_PERIOD} AND verified`)[0]
    ?.n ?? 0;

export function queryLandingTime(ledger: LedgerReader, period: Period): LandingTime {
  // The three durations are measured separately, so the parts are capped to fit within the total.
  const gates = "min(gate_ms, total_ms)";
  const review = "min(review_ms, total_ms - min(gate_ms, total_ms))";
  const sql = `SELECT count(*) AS landings, median(total_ms) AS medianMs, percentile(total_ms, 90) AS p90Ms,
      max(total_ms) AS longestMs, avg(${gates}) AS gatesMs, avg(${review}) AS reviewMs,
      avg(total_ms - ${gates} - ${review}) AS queueMs, avg(cached) AS cachedShare
    FROM efforts WHERE ${IN_PERIOD} AND ${LANDED}`;
  return ledger.prepared(sql).get({ from: period.from, to: period.to }) as LandingTime;
}

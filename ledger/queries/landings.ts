import type { Tier } from "../../config/tiers.ts";
import type { ChangeSize, Origin } from "../events/task.ts";
import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, rowsIn } from "./period.ts";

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

/** From the builder's exit to the confirmed push, in milliseconds. The three parts are means, and add up to the mean. */
export interface LandingTime {
  landings: number;
  medianMs: number | null;
  p90Ms: number | null;
  longestMs: number | null;
  gatesMs: number | null;
  reviewMs: number | null;
  queueMs: number | null;
  /** The share that ran no gate at landing, as its tree had passed them already. */
  cachedShare: number | null;
}

/** The efforts that moved the branch. */
export const LANDED = "verified = 0";

const truth = (column: string): string => `json(CASE ${column} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END)`;

function landingsWhere(ledger: LedgerReader, period: Period, condition: string, most: number): Landing[] {
  const sql = `SELECT json_object('seq', seq, 'at', at, 'task', task, 'title', title, 'commit', commit_id, 'origin', origin,
      'verified', ${truth("verified")}, 'tier', tier, 'model', model, 'attempts', attempts,
      'size', iif(files IS NULL, NULL, json_object('files', files, 'added', added, 'removed', removed, 'substance', substance)),
      'reviewer', reviewer, 'sameVendor', ${truth("same_vendor IS 1")}, 'reverted', reverted,
      'rolledBack', ${truth("rolled_back")}, 'worthIt', ${truth("worth_it")}) AS landing
    FROM landings WHERE ${IN_PERIOD} AND ${condition} ORDER BY at DESC, seq DESC LIMIT :most`;
  return rowsIn<{ landing: string }>(ledger, period, sql, { most })
    .map(({ landing }) => JSON.parse(landing))
    .reverse();
}

/** The last `most`, oldest first. */
export const landingsOf = (ledger: LedgerReader, period: Period, most: number): Landing[] =>
  landingsWhere(ledger, period, "1", most);

export const unratedLandings = (ledger: LedgerReader, period: Period, most: number): Landing[] =>
  landingsWhere(ledger, period, `${LANDED} AND origin = 'line' AND worth_it IS NULL AND reverted IS NULL`, most);

export const verifiedCount = (ledger: LedgerReader, period: Period): number =>
  rowsIn<{ n: number }>(ledger, period, `SELECT count(*) AS n FROM efforts WHERE ${IN_PERIOD} AND verified`)[0]?.n ?? 0;

export function landingTimeOf(ledger: LedgerReader, period: Period): LandingTime {
  // The three clocks are read at different moments, so the parts are kept within the whole.
  const [gates, review] = ["min(gate_ms, total_ms)", "min(review_ms, total_ms - min(gate_ms, total_ms))"];
  const sql = `SELECT count(*) AS landings, median(total_ms) AS medianMs, percentile(total_ms, 90) AS p90Ms,
      max(total_ms) AS longestMs, avg(${gates}) AS gatesMs, avg(${review}) AS reviewMs,
      avg(total_ms - ${gates} - ${review}) AS queueMs, avg(cached) AS cachedShare
    FROM efforts WHERE ${IN_PERIOD} AND ${LANDED}`;
  return ledger.prepared(sql).get({ from: period.from, to: period.to }) as LandingTime;
}

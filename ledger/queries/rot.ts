import type { LedgerReader } from "../reader.ts";
import { LANDED } from "./landings.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

/** The groups that rot is broken down by. For a `run:` task, the model is `script`. */
export interface RotDimensions {
  tier: string;
  model: string;
  review: "reviewed" | "not reviewed";
}

export interface RevertFigures extends RotDimensions {
  landings: number;
  reverted: number;
  /** Of those reverted, the ones that someone reverted with git. */
  byHand: number;
  rolledBack: number;
}

export interface AgedLanding extends RotDimensions {
  commit: string;
  at: number;
}

const GROUP_COLUMNS = `tier, coalesce(model, 'script') AS model, iif(reviewer IS NULL, 'not reviewed', 'reviewed') AS review`;
/** Reverts, merges and the owner's own landings are not the factory's work. */
const BUILT = `${IN_PERIOD} AND ${LANDED} AND tier NOT NULL`;

export const queryRevertFigures = (ledger: LedgerReader, period: Period): RevertFigures[] =>
  queryPeriod(
    ledger,
    period,
    `SELECT ${GROUP_COLUMNS}, count(*) AS landings, count(reverted) AS reverted, total(reverted = 'by hand') AS byHand,
       sum(rolled_back) AS rolledBack FROM efforts WHERE ${BUILT} GROUP BY 1, 2, 3`,
  );

export const countBuiltLandings = (ledger: LedgerReader, period: Period): number =>
  queryPeriod<{ n: number }>(ledger, period, `SELECT count(*) AS n FROM efforts WHERE ${BUILT}`)[0]?.n ?? 0;

/** The landings whose commits are among these, and up to `limit` others. Ordering by hash gives an unbiased sample. */
export function sampleLandings(ledger: LedgerReader, period: Period, commits: string[], limit: number): AgedLanding[] {
  const select = `SELECT ${GROUP_COLUMNS}, commit_id AS "commit", at FROM efforts WHERE ${BUILT} AND commit_id`;
  const known = "IN (SELECT value FROM json_each(:commits))";
  const sql = `${select} ${known} UNION ALL SELECT * FROM (${select} NOT ${known} ORDER BY commit_id LIMIT :limit)`;
  return queryPeriod(ledger, period, sql, { commits: JSON.stringify(commits), limit });
}

/** The first head of the branch that the factory saw after that time. */
export const headAfter = (ledger: LedgerReader, time: number): string | undefined =>
  ledger
    .prepared("SELECT commit_id FROM events WHERE kind = 'head.moved' AND at > ? ORDER BY at LIMIT 1")
    .pluck()
    .get(time) as string | undefined;

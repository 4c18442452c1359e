import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

export interface GateFigures {
  gate: string;
  runs: number;
  failed: number;
  /** How often it both failed and passed on the same tree. */
  flaky: number;
  /** The runs that were skipped because the tree had passed already. */
  reused: number;
  /** Counts only the runs that passed, because a failing run may end early. */
  medianMs: number | null;
  p90Ms: number | null;
  totalMs: number;
}

/** The gate that took the most time comes first. */
export function queryGateFigures(ledger: LedgerReader, period: Period): GateFigures[] {
  const where = (outcome: string): string => `FILTER (WHERE outcome = '${outcome}')`;
  const sql = `SELECT gate, count(*) FILTER (WHERE outcome IN ('passed', 'failed')) AS runs,
      count(*) ${where("failed")} AS failed, count(*) ${where("flaky")} AS flaky, count(*) ${where("reused")} AS reused,
      median(duration_ms) ${where("passed")} AS medianMs, percentile(duration_ms, 90) ${where("passed")} AS p90Ms,
      total(duration_ms) AS totalMs
    FROM gate_times WHERE ${IN_PERIOD} GROUP BY gate ORDER BY totalMs DESC, gate`;
  return queryPeriod(ledger, period, sql);
}

import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, rowsIn } from "./period.ts";

export interface GateFigures {
  gate: string;
  runs: number;
  failed: number;
  /** The times that it both failed and passed on one tree. */
  flaky: number;
  /** The runs that were saved because the tree had passed already. */
  reused: number;
  /** Of the runs that passed: a failure may end early. */
  medianMs: number | null;
  p90Ms: number | null;
  totalMs: number;
}

/** The gate that took the most time comes first. */
export function gatesOf(ledger: LedgerReader, period: Period): GateFigures[] {
  const where = (outcome: string): string => `FILTER (WHERE outcome = '${outcome}')`;
  const sql = `SELECT gate, count(*) FILTER (WHERE outcome IN ('passed', 'failed')) AS runs,
      count(*) ${where("failed")} AS failed, count(*) ${where("flaky")} AS flaky, count(*) ${where("reused")} AS reused,
      median(duration_ms) ${where("passed")} AS medianMs, percentile(duration_ms, 90) ${where("passed")} AS p90Ms,
      total(duration_ms) AS totalMs
    FROM gate_times WHERE ${IN_PERIOD} GROUP BY gate ORDER BY totalMs DESC, gate`;
  return rowsIn(ledger, period, sql);
}

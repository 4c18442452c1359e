import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

/** The runs of one agent that ended in the same way, through no fault of their tasks. */
export interface AgentError {
  agent: string;
  kind: "out-of-quota" | "unavailable" | "needs-login" | "misconfigured";
  runs: number;
  /** Of the last of them, in the vendor's words. */
  reason: string;
  at: number;
}

// SQLite takes the other columns from the row that has the maximum.
export const queryAgentErrors = (ledger: LedgerReader, period: Period): AgentError[] =>
  queryPeriod(
    ledger,
    period,
    `SELECT agent, json_extract(detail, '$.outcome.kind') AS kind, count(*) AS runs,
       json_extract(detail, '$.outcome.reason') AS reason, max(at) AS at
     FROM events WHERE events.kind IN ('build.finished', 'review.called') AND ${IN_PERIOD}
       AND json_extract(detail, '$.outcome.kind') IN ('out-of-quota', 'unavailable', 'needs-login', 'misconfigured')
     GROUP BY 1, 2 ORDER BY 5`,
  );

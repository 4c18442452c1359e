import type { LedgerReader } from "../reader.ts";
import { IS_ESTIMATED } from "../schema/migrations.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";

/** What some calls to models cost. A sum is null if no call reported that kind of cost. */
export interface Cost {
  calls: number;
  /** Billed by use. */
  usd: number | null;
  /** What calls on a subscription would have cost at list price. */
  listUsd: number | null;
  /** The calls whose cost is unknown. */
  unpriced: number;
  /** The calls whose cost was worked out from their tokens. */
  estimated: number;
}

export interface Spend extends Cost {
  model: string;
  pool: string;
  tokens: number | null;
}

/** The SQL that selects the events of calls whose cost is an estimate. */
export const ESTIMATED_CALLS = `events WHERE kind IN ('build.finished', 'review.called') AND ${IS_ESTIMATED}`;

/** The SQL columns that compute a `Cost` from the table `calls`, in a query for a period. */
export const COST_COLUMNS = `count(*) AS calls, sum(usd) AS usd, sum(list_usd) AS listUsd,
  count(*) - count(usd) - count(list_usd) AS unpriced,
  sum(seq IN (SELECT seq FROM ${ESTIMATED_CALLS} AND ${IN_PERIOD})) AS estimated`;

export const querySpend = (ledger: LedgerReader, period: Period): Spend[] =>
  queryPeriod(
    ledger,
    period,
    `SELECT model, pool, sum(tokens) AS tokens, ${COST_COLUMNS} FROM calls WHERE ${IN_PERIOD}
     GROUP BY pool, model ORDER BY total(usd) + total(list_usd) DESC, model`,
  );

export function totalCost(costs: Cost[]): Cost {
  const sum = (key: keyof Cost): number | null =>
    costs.reduce<number | null>((all, cost) => (cost[key] === null ? all : (all ?? 0) + cost[key]), null);
  const counts = { calls: sum("calls") ?? 0, unpriced: sum("unpriced") ?? 0, estimated: sum("estimated") ?? 0 };
  return { ...counts, usd: sum("usd"), listUsd: sum("listUsd") };
}

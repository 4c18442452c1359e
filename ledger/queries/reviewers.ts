import type { LedgerReader } from "../reader.ts";
import { IN_PERIOD, type Period, queryPeriod } from "./period.ts";
import { computeRate, type Rate } from "./rate.ts";
import { COST_COLUMNS, type Cost, totalCost } from "./spend.ts";

export interface ReviewerFigures {
  reviewer: string;
  /** The rounds that ended in its verdict. */
  reviews: number;
  approved: number;
  rejected: Rate;
  /** Approvals that suggested no improvement. */
  silent: number;
  /** Calls that returned no valid answer. */
  errors: number;
  medianMs: number | null;
  cost: Cost;
}

export interface StageFigures {
  /** `shadow` stands for all the calls of shadow reviews. */
  stage: string;
  errors: number;
  /** Findings merged away by the synthesis, or refuted: each skeptic's refutation counts. */
  overturned: number;
  cost: Cost;
}

export interface ShadowFigures {
  reviewer: string;
  reference: string;
  agreed: Rate;
  /** The changes that the reviewer approved and the reference would have blocked. */
  missed: number;
}

export interface ReviewFigures {
  reviewers: ReviewerFigures[];
  stages: StageFigures[];
  shadows: ShadowFigures[];
}

const STAGES = ["finder", "synthesis", "skeptic", "recheck", "shadow"];

type CallCounts = Cost & { agent: string; stage: string; errors: number; overturned: number };
type VerdictCounts = Pick<ReviewerFigures, "reviewer" | "reviews" | "approved" | "silent" | "medianMs">;

export function queryReviewFigures(ledger: LedgerReader, period: Period): ReviewFigures {
  const calls = queryPeriod<CallCounts>(
    ledger,
    period,
    `SELECT agent, iif(shadow, 'shadow', role) AS stage, sum(erred) AS errors, total(overturned) AS overturned, ${COST_COLUMNS}
     FROM calls WHERE ${IN_PERIOD} AND role IN (SELECT value FROM json_each(:stages)) GROUP BY 1, 2`,
    { stages: JSON.stringify(STAGES) },
  );
  const verdicts = queryPeriod<VerdictCounts>(
    ledger,
    period,
    `SELECT reviewer, count(*) AS reviews, total(verdict = 'approved') AS approved,
       total(verdict = 'approved' AND improvements = 0) AS silent, median(duration_ms) AS medianMs
     FROM reviews WHERE ${IN_PERIOD} AND reviewer NOT NULL GROUP BY 1 ORDER BY reviews DESC, 1`,
  );
  const sum = (some: CallCounts[], key: "errors" | "overturned"): number =>
    some.reduce((all, one) => all + one[key], 0);
  const deciding = calls.filter(({ stage }) => stage !== "shadow");
  // A reviewer whose calls all failed has no verdict, but the owner most needs to see that one.
  const names = new Set([...verdicts.map(({ reviewer }) => reviewer), ...deciding.map(({ agent }) => agent)]);
  return {
    reviewers: [...names].map((reviewer) => {
      const own = deciding.filter(({ agent }) => agent === reviewer);
      const {
        reviews = 0,
        approved = 0,
        silent = 0,
        medianMs = null,
      } = verdicts.find((one) => one.reviewer === reviewer) ?? {};
      const rejected = computeRate(reviews - approved, reviews);
      return {
        reviewer,
        reviews,
        approved,
        rejected,
        silent,
        errors: sum(own, "errors"),
        medianMs,
        cost: totalCost(own),
      };
    }),
    stages: STAGES.flatMap((stage) => {
      const own = calls.filter((call) => call.stage === stage);
      const figures = { stage, errors: sum(own, "errors"), overturned: sum(own, "overturned"), cost: totalCost(own) };
      return own.length > 0 ? [figures] : [];
    }),
    shadows: queryShadowFigures(ledger, period),
  };
}

function queryShadowFigures(ledger: LedgerReader, period: Period): ShadowFigures[] {
  const sql = `SELECT detail ->> 'reviewer' AS reviewer, agent AS reference, count(*) AS reviews, sum(detail ->> 'agreed') AS same,
      sum(NOT detail ->> 'agreed' AND detail ->> 'blockers' > 0) AS missed
    FROM events WHERE kind = 'review.shadowed' AND ${IN_PERIOD} GROUP BY 1, 2 ORDER BY reviews DESC, 1`;
  return queryPeriod<Omit<ShadowFigures, "agreed"> & { reviews: number; same: number }>(ledger, period, sql).map(
    ({ reviews, same, ...row }) => ({ ...row, agreed: computeRate(same, reviews) }),
  );
}

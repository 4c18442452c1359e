import { basename } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import type { Paths } from "../../config/paths.ts";
import { type BuilderRuns, queryBuilderRuns } from "../../ledger/queries/builder-runs.ts";
import {
  type BuilderFigures,
  type LessonEffect,
  queryBuilderFigures,
  queryLessonEffects,
} from "../../ledger/queries/builders.ts";
import { type GateFigures, queryGateFigures } from "../../ledger/queries/gates.ts";
import { type LandingTime, queryLandingTime } from "../../ledger/queries/landings.ts";
import { clampToLedger, type Period } from "../../ledger/queries/period.ts";
import { queryReviewFigures, type ReviewFigures } from "../../ledger/queries/reviewers.ts";
import {
  type DayFigures,
  queryDayFigures,
  querySubstanceFigures,
  type SubstanceFigures,
} from "../../ledger/queries/throughput.ts";
import { type PeriodOptions, resolvePeriod } from "../cli/period.ts";
import type { LedgerFacts } from "../status/facts.ts";
import { computeRot, type Rot } from "./rot.ts";
import { suggestTierChanges } from "./suggestions.ts";

export interface Stats extends ReviewFigures {
  project: string;
  period: Period;
  days: DayFigures[];
  landingTime: LandingTime;
  builderRuns: BuilderRuns;
  builders: BuilderFigures[];
  suggestions: string[];
  gates: GateFigures[];
  rot: Rot;
  substance: SubstanceFigures[];
  lessons: LessonEffect[];
}

export interface StatsOptions extends PeriodOptions {
  /** Measure the rot of every landing, however long git takes. */
  exact?: boolean;
}

/** Long enough for most of its landings to be 30 days old. */
const DEFAULT_PERIOD_MS = 90 * DAY_MS;

export async function computeStats(facts: LedgerFacts, paths: Paths, options: StatsOptions): Promise<Stats> {
  const { records, now } = facts;
  const period = clampToLedger(
    records,
    resolvePeriod(options, now, (to) => to - DEFAULT_PERIOD_MS),
  );
  const builders = queryBuilderFigures(records, period);
  return {
    project: basename(paths.checkout),
    period,
    days: queryDayFigures(records, period),
    landingTime: queryLandingTime(records, period),
    builderRuns: queryBuilderRuns(records, period),
    builders,
    suggestions: suggestTierChanges(builders),
    gates: queryGateFigures(records, period),
    ...queryReviewFigures(records, period),
    substance: querySubstanceFigures(records, period),
    lessons: queryLessonEffects(records, period),
    // Last, because it uses what is left of the time budget.
    rot: await computeRot(facts, paths, period, options.exact ?? false),
  };
}

import { basename } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import type { Paths } from "../../config/paths.ts";
import { type Builder, buildersOf, type LessonEffect, lessonsOf } from "../../ledger/queries/builders.ts";
import { type GateFigures, gatesOf } from "../../ledger/queries/gates.ts";
import { type LandingTime, landingTimeOf } from "../../ledger/queries/landings.ts";
import { type Day, daysOf, type Substance, substanceFiguresOf } from "../../ledger/queries/output.ts";
import { type Period, withinLedger } from "../../ledger/queries/period.ts";
import { type ReviewFigures, reviewFiguresOf } from "../../ledger/queries/reviewers.ts";
import type { LedgerFacts } from "../facts.ts";
import { type PeriodOptions, periodOf } from "./period.ts";
import { type Rot, rotOf } from "./rot.ts";
import { suggestionsFor } from "./suggestions.ts";

export interface Stats extends ReviewFigures {
  project: string;
  period: Period;
  days: Day[];
  landingTime: LandingTime;
  builders: Builder[];
  suggestions: string[];
  gates: GateFigures[];
  rot: Rot;
  substance: Substance[];
  lessons: LessonEffect[];
}

export interface StatsOptions extends PeriodOptions {
  /** Measure the rot of every landing, however long git takes. */
  exact?: boolean;
}

/** Long enough for most of its landings to be 30 days old. */
const USUAL_MS = 90 * DAY_MS;

export async function statsOf(facts: LedgerFacts, paths: Paths, options: StatsOptions): Promise<Stats> {
  const { records, now } = facts;
  const period = withinLedger(
    records,
    periodOf(options, now, (to) => to - USUAL_MS),
  );
  const builders = buildersOf(records, period);
  return {
    project: basename(paths.checkout),
    period,
    days: daysOf(records, period),
    landingTime: landingTimeOf(records, period),
    builders,
    suggestions: suggestionsFor(builders),
    gates: gatesOf(records, period),
    ...reviewFiguresOf(records, period),
    substance: substanceFiguresOf(records, period),
    lessons: lessonsOf(records, period),
    // Last, as it takes the time that the others leave.
    rot: await rotOf(facts, paths, period, options.exact ?? false),
  };
}

import { costOf } from "../cost.ts";
import type { Finding } from "../finders.ts";
import type { ReviewCall } from "../request.ts";
import { isRefuted } from "../skeptics.ts";
import type { Review, Trial } from "./trial.ts";

export interface Setting {
  finders: number;
  skeptics: number;
}

/** Over the repeats. `standardError` is null for a single one. */
export interface Spread {
  mean: number;
  least: number;
  most: number;
  standardError: number | null;
}

export interface Score extends Setting {
  /** The share of defects that a finder reported at all. */
  found: Spread;
  /** The share that ended as a blocker which the skeptics let stand. */
  recall: Spread;
  falseClaimsRefuted: Spread | null;
  /** For one review, as are the rest. */
  controlBlockers: Spread;
  calls: Spread;
  usd: Spread | null;
}

/** Scores a panel from the first seats of the largest. Each repeat holds one trial of every case. */
export function score(repeats: Trial[][], setting: Setting): Score {
  const runs = repeats.map((trials) => measure(trials, setting));
  const known = (values: (number | null)[]): Spread | null =>
    values.every((value) => value !== null) ? spread(values) : null;
  return {
    ...setting,
    found: spread(runs.map((run) => run.found)),
    recall: spread(runs.map((run) => run.recall)),
    falseClaimsRefuted: known(runs.map((run) => run.refuted)),
    controlBlockers: spread(runs.map((run) => run.controlBlockers)),
    calls: spread(runs.map((run) => run.calls)),
    usd: known(runs.map((run) => run.usd)),
  };
}

/** The cheapest panel that is within a standard error of the best, first on recall and then on false claims. */
export function recommend(scores: Score[]): Score | undefined {
  const nearBest = (among: Score[], of: (score: Score) => Spread | null): Score[] => {
    const mean = (one: Score): number => of(one)?.mean ?? 0;
    const [best] = among.toSorted((a, b) => mean(b) - mean(a));
    return among.filter((one) => best && mean(one) + 1e-9 >= mean(best) - (of(best)?.standardError ?? 0));
  };
  const useful = scores.filter(({ recall }) => recall.mean > 0);
  const good = nearBest(
    nearBest(useful, (one) => one.recall),
    (one) => one.falseClaimsRefuted,
  );
  const priced = good.every(({ usd }) => usd);
  const price = ({ usd, calls }: Score): number => (priced && usd ? usd : calls).mean;
  return good.toSorted((a, b) => price(a) - price(b))[0];
}

interface Measures {
  found: number;
  recall: number;
  refuted: number | null;
  controlBlockers: number;
  calls: number;
  usd: number | null;
}

function measure(trials: Trial[], setting: Setting): Measures {
  const total = (count: (trial: Trial) => number): number => trials.reduce((sum, trial) => sum + count(trial), 0);
  const defectsIn = ({ matched }: Trial, findings: Finding[]): number =>
    new Set(findings.flatMap((finding) => matched.get(finding) ?? [])).size;
  const defects = total(({ sample }) => sample.defects.length);
  const falseClaims = total(({ sample }) => sample.falseClaims.length);
  const refuted = total(({ planted }) => narrow(planted, setting).refutedFalse);
  const reviews = trials.flatMap(({ planted, control }) => [planted, control]);
  const { calls, usd } = costOf(reviews.flatMap((review) => narrow(review, setting).calls));
  return {
    found: total((trial) => defectsIn(trial, narrow(trial.planted, setting).findings)) / defects,
    recall: total((trial) => defectsIn(trial, narrow(trial.planted, setting).standing.flat())) / defects,
    refuted: falseClaims > 0 ? refuted / falseClaims : null,
    controlBlockers: total(({ control }) => narrow(control, setting).standing.length) / trials.length,
    calls: calls / reviews.length,
    usd: usd === null ? null : usd / reviews.length,
  };
}

/** What a review would have been with only its first seats. */
function narrow(
  review: Review,
  { finders, skeptics }: Setting,
): { findings: Finding[]; standing: Finding[][]; refutedFalse: number; calls: ReviewCall[] } {
  const reports = review.reports.filter(({ seat }) => seat <= finders);
  const ballots = review.ballots.slice(0, skeptics);
  const findings = reports.flatMap((report) => report.findings);
  const raised = review.claims
    .map(({ id, members }) => ({ id, members: members.filter((member) => findings.includes(member)) }))
    .filter(({ members }) => members.some(({ severity }) => severity === "blocker"));
  return {
    findings,
    standing: raised.filter(({ id }) => !isRefuted(id, ballots)).map(({ members }) => members),
    refutedFalse: review.claims.filter(({ id, members }) => members.length === 0 && isRefuted(id, ballots)).length,
    calls: [
      ...reports.flatMap((report) => report.call ?? []),
      ...(finders > 1 && review.synthesis ? [review.synthesis] : []),
      ...(raised.length > 0 ? ballots.flatMap((ballot) => ballot.calls) : []),
    ],
  };
}

function spread(values: number[]): Spread {
  const { length } = values;
  const mean = values.reduce((sum, value) => sum + value) / length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  const standardError = length > 1 ? Math.sqrt(squares / (length - 1) / length) : null;
  return { mean, least: Math.min(...values), most: Math.max(...values), standardError };
}

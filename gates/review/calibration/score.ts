import { sumCost } from "../cost.ts";
import type { Finding } from "../finders.ts";
import type { ReviewCall } from "../request.ts";
import { isRefuted } from "../skeptics.ts";
import type { Trial, TrialReview } from "./trial.ts";

export interface ReviewSize {
  finders: number;
  skeptics: number;
}

/** One measure, summarised over the repeats. `standardError` is null if there was only one. */
export interface Spread {
  mean: number;
  least: number;
  most: number;
  standardError: number | null;
}

export interface Score extends ReviewSize {
  /** The share of defects that a finder reported at all. */
  found: Spread;
  /** The share that ended as a blocker which the skeptics did not refute. */
  recall: Spread;
  falseClaimsRefuted: Spread | null;
  /** Per review, as are `calls` and `usd`. */
  controlBlockers: Spread;
  calls: Spread;
  usd: Spread | null;
}

/** Scores a review size from the first finders and skeptics of the largest. Each repeat has one trial of every case. */
export function score(repeats: Trial[][], size: ReviewSize): Score {
  const runs = repeats.map((trials) => measure(trials, size));
  const known = (values: (number | null)[]): Spread | null =>
    values.every((value) => value !== null) ? summarise(values) : null;
  return {
    ...size,
    found: summarise(runs.map((run) => run.found)),
    recall: summarise(runs.map((run) => run.recall)),
    falseClaimsRefuted: known(runs.map((run) => run.refuted)),
    controlBlockers: summarise(runs.map((run) => run.controlBlockers)),
    calls: summarise(runs.map((run) => run.calls)),
    usd: known(runs.map((run) => run.usd)),
  };
}

/** The cheapest review size that is within a standard error of the best, first on recall and then on false claims. */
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

function measure(trials: Trial[], size: ReviewSize): Measures {
  const total = (count: (trial: Trial) => number): number => trials.reduce((sum, trial) => sum + count(trial), 0);
  const defectsIn = ({ matched }: Trial, findings: Finding[]): number =>
    new Set(findings.flatMap((finding) => matched.get(finding) ?? [])).size;
  const defects = total(({ testCase }) => testCase.defects.length);
  const falseClaims = total(({ testCase }) => testCase.falseClaims.length);
  const refuted = total(({ planted }) => restrictToSize(planted, size).refutedFalse);
  const reviews = trials.flatMap(({ planted, control }) => [planted, control]);
  const { calls, usd } = sumCost(reviews.flatMap((review) => restrictToSize(review, size).calls));
  return {
    found: total((trial) => defectsIn(trial, restrictToSize(trial.planted, size).findings)) / defects,
    recall: total((trial) => defectsIn(trial, restrictToSize(trial.planted, size).upheld.flat())) / defects,
    refuted: falseClaims > 0 ? refuted / falseClaims : null,
    controlBlockers: total(({ control }) => restrictToSize(control, size).upheld.length) / trials.length,
    calls: calls / reviews.length,
    usd: usd === null ? null : usd / reviews.length,
  };
}

/** What a review would have been with only its first few finders and skeptics. */
function restrictToSize(
  review: TrialReview,
  { finders, skeptics }: ReviewSize,
): { findings: Finding[]; upheld: Finding[][]; refutedFalse: number; calls: ReviewCall[] } {
  const finderResults = review.finderResults.filter(({ finderNumber }) => finderNumber <= finders);
  const votes = review.votes.slice(0, skeptics);
  const findings = finderResults.flatMap((result) => result.findings);
  const raised = review.claims
    .map(({ id, members }) => ({ id, members: members.filter((member) => findings.includes(member)) }))
    .filter(({ members }) => members.some(({ severity }) => severity === "blocker"));
  return {
    findings,
    upheld: raised.filter(({ id }) => !isRefuted(id, votes)).map(({ members }) => members),
    refutedFalse: review.claims.filter(({ id, members }) => members.length === 0 && isRefuted(id, votes)).length,
    calls: [
      ...finderResults.flatMap((result) => result.call ?? []),
      ...(finders > 1 && review.synthesis ? [review.synthesis] : []),
      ...(raised.length > 0 ? votes.flatMap((skeptic) => skeptic.calls) : []),
    ],
  };
}

function summarise(values: number[]): Spread {
  const { length } = values;
  const mean = values.reduce((sum, value) => sum + value) / length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  const standardError = length > 1 ? Math.sqrt(squares / (length - 1) / length) : null;
  return { mean, least: Math.min(...values), most: Math.max(...values), standardError };
}

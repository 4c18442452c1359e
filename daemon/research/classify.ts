import type { Classification, Measurement, Preregistration } from "../../ledger/events/research.ts";
import { figure, intervalText } from "./figures.ts";
import { intervalOf, requiredN, type Sample } from "./statistics.ts";

/** The variance of equal floating-point numbers often comes out as rounding noise, not as zero. */
const NOISE = 1e-12;

/** Classifies a measurement by its preregistered rule. No model has a say. */
export function classify(rule: Preregistration, measurement: Measurement | undefined): Classification {
  const sample = measurement ? sampleOf(measurement) : "the analysis printed no result";
  if (typeof sample === "string")
    return { explanation: `Suspected bug: ${sample}. That says nothing about the hypothesis, so it gets no class.` };

  const { alpha, power, direction, smallest_effect: smallest } = rule;
  const interval = intervalOf(sample, alpha);
  const failed = Object.entries(rule.checks).flatMap(([name, { otherwise }]) => {
    const outcome = measurement?.checks[name];
    const what = outcome === false ? "failed" : "was not reported";
    return outcome === true ? [] : `The validity check ${name} ${what}. A better test needs: ${otherwise}`;
  });
  if (failed.length > 0) return { class: "INCONCLUSIVE", interval, explanation: failed.join(" ") };

  const [least, most] = direction === "increase" ? [interval.low, interval.high] : [-interval.high, -interval.low];
  const range = `The ${intervalText(interval)}`;
  const effect = `${direction === "increase" ? "an" : "a"} ${direction} of ${figure(smallest)}`;
  if (most < smallest)
    return { class: "KILL", interval, explanation: `${range} rules out ${effect}, the smallest effect of interest.` };
  if (least > 0)
    return { class: "SUPPORTED", interval, explanation: `${range} excludes zero, and allows ${effect} or more.` };

  // A study with the planned power can still straddle both. An interval narrower than the effect cannot.
  const forPower = requiredN(sample, smallest, alpha, power);
  const [needed, aim] =
    forPower > sample.n
      ? [forPower, `for ${figure(power * 100)}% power`]
      : [Math.max(sample.n + 1, requiredN(sample, smallest, alpha, 1 - alpha / 2)), "to tell them apart"];
  const explanation = `${range} holds both zero and ${effect}. It takes n = ${needed} ${aim}; there were ${sample.n}.`;
  return { class: "NULL", interval, requiredN: needed, explanation };
}

/** The sample, or what is degenerate about it. */
function sampleOf({ estimate, se, n, df }: Measurement): Sample | string {
  if (n === 0) return "there are no rows";
  if (estimate === null) return "the estimate is not a number";
  if (se === null || se < 0) return "the standard error is not a number of zero or more";
  if (n === null || !Number.isSafeInteger(n) || n < 0) return "n is not a count";
  if (n === 1 || se <= Math.abs(estimate) * NOISE) return "the variance is zero";
  if (estimate === 0) return "the difference is exactly zero";
  if (df === null || (df !== undefined && (df < 1 || df > n))) return "df is not a number from 1 to n";
  return { estimate, se, n, df: df ?? n - 1 };
}

import { compiled, incbet, ndtri } from "cephes";

// Its ES module compiles its WebAssembly in the background, and throws until that is done.
await compiled;

export interface Sample {
  estimate: number;
  se: number;
  n: number;
  df: number;
}

/** From here on the two quantiles agree to five digits, and the normal one is the more exact to compute. */
const NORMAL_FROM_DF = 1e6;

const QUANTILE_MAX = 1e10;

/**
 * Of Student's t, for p from 0.5 up. The library's own inverses will not do: `stdtri` takes only a whole `df`, which
 * Welch's is not, and `incbi` goes far wrong in the tail beyond 1e-6 when `df` is large.
 */
function quantile(p: number, df: number): number {
  if (df >= NORMAL_FROM_DF) return ndtri(p);
  return least(0, QUANTILE_MAX, (t) => incbet(df / 2, 0.5, df / (df + t * t)) <= 2 * (1 - p));
}

/** The least number above `low` from which on `holds` is true, as near as `round` allows. */
function least(low: number, high: number, holds: (value: number) => boolean, round = (value: number) => value): number {
  for (;;) {
    const middle = round(low + (high - low) / 2);
    if (middle === low || middle === high) return high;
    if (holds(middle)) high = middle;
    else low = middle;
  }
}

/** The two-sided t interval at level 1 − alpha. */
export function intervalOf({ estimate, se, df }: Sample, alpha: number): { low: number; high: number; level: number } {
  const margin = quantile(1 - alpha / 2, df) * se;
  return { low: estimate - margin, high: estimate + margin, level: 1 - alpha };
}

/** The least n, from the sample's own up, at which a two-sided test finds `effect` with this power. */
export function requiredN({ se, n, df }: Sample, effect: number, alpha: number, power: number): number {
  // The standard error shrinks with the root of n, and the degrees of freedom grow with n.
  const isEnough = (size: number) =>
    (quantile(1 - alpha / 2, (df * size) / n) + quantile(power, (df * size) / n)) * se * Math.sqrt(n / size) <= effect;
  return least(n - 1, Number.MAX_SAFE_INTEGER, isEnough, Math.floor);
}

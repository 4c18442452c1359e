import { incbi, ndtri } from "cephes";

export interface Sample {
  estimate: number;
  se: number;
  n: number;
  df: number;
}

/** From here on the two quantiles agree to five digits, and the normal one is the more exact to compute. */
const NORMAL_FROM_DF = 1e6;

/** Of Student's t, for p from 0.5 up. The library's `stdtri` takes only a whole `df`, which Welch's is not. */
const quantile = (p: number, df: number): number =>
  df < NORMAL_FROM_DF ? Math.sqrt(df / incbi(df / 2, 0.5, 2 * (1 - p)) - df) : ndtri(p);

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
  let [tooFew, enough] = [n - 1, Number.MAX_SAFE_INTEGER];
  while (enough - tooFew > 1) {
    const size = tooFew + Math.floor((enough - tooFew) / 2);
    if (isEnough(size)) enough = size;
    else tooFew = size;
  }
  return enough;
}

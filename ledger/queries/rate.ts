/** A share, with its 95% confidence interval. */
export interface Rate {
  count: number;
  of: number;
  share: number | null;
  low: number | null;
  high: number | null;
  /** The sample is too small to say anything. */
  tooFew: boolean;
}

/** At this size the interval around one half is still 20 points either way. */
export const SAMPLE_MIN = 20;
const Z = 1.959964;

/** Uses the Wilson score interval, which stays accurate near 0% and 100%, unlike the normal approximation. */
export function computeRate(count: number, of: number): Rate {
  if (of === 0) return { count, of, share: null, low: null, high: null, tooFew: true };
  const share = count / of;
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const margin = (Z * Math.sqrt(of * share * (1 - share) + Z ** 2 / 4)) / (of + Z ** 2);
  const low = count === 0 ? 0 : centre - margin;
  const high = count === of ? 1 : centre + margin;
  return { count, of, share, low, high, tooFew: of < SAMPLE_MIN };
}

/** A share, with the 95% interval that its sample allows. */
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

/** Wilson's interval, which unlike the normal one holds near none and near all. */
export function rateOf(count: number, of: number): Rate {
  if (of === 0) return { count, of, share: null, low: null, high: null, tooFew: true };
  const share = count / of;
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const reach = (Z * Math.sqrt(of * share * (1 - share) + Z ** 2 / 4)) / (of + Z ** 2);
  const [low, high] = [count === 0 ? 0 : centre - reach, count === of ? 1 : centre + reach];
  return { count, of, share, low, high, tooFew: of < SAMPLE_MIN };
}

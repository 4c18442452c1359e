/** The wait after the nth fault in a row: 1 s, 5 s, 25 s, 2 min, then 5 min. */
export const backoffMs = (strikes: number): number => Math.min(1000 * 5 ** (strikes - 1), 300_000);

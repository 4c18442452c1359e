/** The wait after the nth infrastructure error in a row: 1 s, 5 s, 25 s, 2 min, then 5 min. */
export const backoffMs = (errorsInARow: number): number => Math.min(1000 * 5 ** (errorsInARow - 1), 300_000);

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS = { ms: 1, s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/g;

/** Stricter than the libraries, which read a bare `30` as milliseconds and skip junk: a misread limit ruins a night. */
export const DURATION = new RegExp(`^(?:${PART.source} ?)+$`);

/** Adds up the parts of a text such as `1h30m`. It does not validate: test the owner's input with `DURATION` first. */
export function parseDurationMs(text: string): number {
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PART)) total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return Math.round(total);
}

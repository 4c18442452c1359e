const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/g;

/** Libraries read a bare `30` as milliseconds and skip junk; a limit that is misread hangs or kills a night. */
export const DURATION = new RegExp(`^(?:${PART.source} ?)+$`);

/** Milliseconds in a text that matches `DURATION`. */
export function durationMs(text: string): number {
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PART)) total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return Math.round(total);
}

import prettyMs from "pretty-ms";
import { DAY_MS } from "../../common/duration.ts";

export const formatDuration = (ms: number): string =>
  prettyMs(Math.max(0, ms), { unitCount: 2, secondsDecimalDigits: ms < 10_000 ? 1 : 0 });

export const formatElapsed = (time: number | null): string => formatDuration(Date.now() - (time ?? Date.now()));

/** Local time, with the date if it is not today's, and the year if it is far off.
 * Intl is left out, because loading it would slow every command. */
export function formatClockTime(time: number, withSeconds = false): string {
  const date = new Date(time);
  const day = date.toDateString();
  const shown = Math.abs(time - Date.now()) > 180 * DAY_MS ? `${day} ` : day.slice(0, 11);
  return `${day === new Date().toDateString() ? "" : shown}${date.toTimeString().slice(0, withSeconds ? 8 : 5)}`;
}

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Gives the site's CLI a clock that the test can set. Returns a function that moves it by some milliseconds. */
export function scriptClock(site) {
  const file = join(site.marks, "clock-shift");
  site.env.NODE_OPTIONS = `--import ${new URL("shifted-clock.mjs", import.meta.url)}`;
  site.env.CLOCK_SHIFT_FILE = file;
  let shift = 0;
  const move = (milliseconds) => {
    shift += milliseconds;
    writeFileSync(`${file}.new`, String(shift));
    renameSync(`${file}.new`, file);
  };
  move(0);
  return move;
}

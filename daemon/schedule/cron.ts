import { createTask, parse } from "node-cron";
import { DAY_MS } from "../../common/duration.ts";
import type { Config } from "../../config/config.ts";

const DAYS_SEARCHED = 370;

/**
 * The firing nearest to `now`: at or before it (-1), or after it (1). A time in the daylight-saving gap fires an hour
 * later, and a repeated time fires once. node-cron's `getNextRuns` skips such a night altogether and cannot look
 * back, so only its parser and its calendar are used.
 */
export function cronFiring(expression: string, now: number, direction: 1 | -1): number {
  const { hour, minute, second } = parse(expression);
  const times = hour.flatMap((h) => minute.flatMap((m) => second.map((s) => [h, m, s] as const)));
  const calendar = createTask(expression, () => {}, { timezone: "UTC" });
  const today = new Date(now);
  try {
    for (let offset = 0; offset < DAYS_SEARCHED; offset++) {
      const day = [today.getFullYear(), today.getMonth(), today.getDate() + offset * direction] as const;
      if (!calendar.match(new Date(Date.UTC(...day, ...(times[0] ?? [0, 0, 0]))))) continue;
      const firings = times
        .map((time) => new Date(...day, ...time).getTime())
        .filter((at) => at > now === direction > 0);
      if (firings.length > 0) return firings.reduce((a, b) => (direction * (b - a) < 0 ? b : a));
    }
    return now + direction * DAYS_SEARCHED * DAY_MS;
  } finally {
    calendar.destroy();
  }
}

export interface Window {
  isOpen: boolean;
  changesAt: number;
}

/** Worked out from the last firings, so that it is right when the daemon starts or wakes inside the hours. */
export function windowAt({ start, stop }: Config["schedule"], now: number): Window {
  if (!start || !stop) return { isOpen: true, changesAt: Number.POSITIVE_INFINITY };
  const isOpen = cronFiring(start, now, -1) > cronFiring(stop, now, -1);
  return { isOpen, changesAt: cronFiring(isOpen ? stop : start, now, 1) };
}

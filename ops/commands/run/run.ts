import { setFlagsFromString } from "node:v8";
import { UserError } from "../../../common/errors.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { runDaemon } from "../../../daemon/daemon.ts";
import { cronFiring } from "../../../daemon/schedule/cron.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printLiveOutput } from "../../live/live-output.ts";
import { startNotifierWhenNeeded } from "./notify/lazy-notifier.ts";

/** The daemon mostly starts processes, and each start copies its page tables: a smaller heap is quicker too. */
const V8_FLAGS = [
  "--semi-space-growth-factor=1",
  // Left alone, V8 lets garbage grow to three times what is live.
  "--heap-growing-percent=30",
  // The optimising compiler takes more memory and CPU than it wins back.
  "--no-opt",
];

export const run: CommandHandler<{ untilIdle?: boolean; until?: string; dryRun?: boolean }> = async ({
  folder,
  options,
}) => {
  const paths = findPaths(folder);
  const until = options.until === undefined ? undefined : nextTimeOfDay(options.until);
  if (options.dryRun) return (await import("./dry-run.ts")).printDryRun(paths);
  setFlagsFromString(V8_FLAGS.join(" "));
  await runDaemon({
    paths,
    config: loadConfig(paths.checkout),
    program: PROGRAM,
    mode: "night",
    untilIdle: options.untilIdle,
    until,
    observers: [startNotifierWhenNeeded, printLiveOutput],
    // `nightmill start` waits for this.
    onStart: () => process.send?.("up", () => {}),
  });
  return 0;
};

function nextTimeOfDay(text: string): number {
  const [, hour, minute, second = "0"] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text.trim()) ?? [];
  if (!hour) throw new UserError(`--until is "${text}". Give a time of day on the 24-hour clock, such as 07:00.`);
  return cronFiring(`${Number(second)} ${Number(minute)} ${Number(hour)} * * *`, Date.now(), 1);
}

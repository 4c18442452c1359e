import { pino } from "pino";
import { log, setLogger } from "../common/log.ts";
import { maskSecrets } from "../common/secrets.ts";
import { dailyLogPath } from "../config/paths.ts";
import type { Event } from "../ledger/events/event.ts";

/** Sends the diagnostic log to `daemon-<date>.log`, as one JSON object a line. */
export function openLogFile(logs: string): void {
  const dest = dailyLogPath(logs, "daemon");
  // The ledger is the record, so a log that cannot be written must not stop the night.
  const destination = pino.destination({ dest, sync: true, mkdir: true, maxLength: 2 ** 20 }).on("error", () => {});
  setLogger(
    pino(
      {
        level: "debug",
        base: { pid: process.pid },
        timestamp: pino.stdTimeFunctions.isoTime,
        hooks: { streamWrite: maskSecrets },
      },
      destination,
    ),
  );
}

/** Puts each event among the log's lines, so that one file tells a night in order. `seq` finds the rest in the ledger. */
export function logEvent(event: Event): void {
  const { seq, kind, task, tasks, gate, outcome, cause, reason, log: logFile }: Record<string, unknown> = { ...event };
  log.info({ seq, task, tasks, gate, outcome, cause, reason, logFile }, String(kind));
}

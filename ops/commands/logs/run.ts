import { createReadStream, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findPaths } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { resolveTask } from "../../../daemon/tasks/resolve.ts";
import { readLedger } from "../../../ledger/reader.ts";
import { hasEnded } from "../../../ledger/records/task-state.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { withFacts } from "../../status/facts.ts";
import { listStepLogs, type StepLog } from "../../status/task-history.ts";
import { colorize, oneLine, print, printJson, stripControls } from "../../terminal/print.ts";

const FOLLOW_MS = 200;

export const run: CommandHandler<{ follow?: boolean }> = async ({ folder, args: [name = ""], options }) => {
  const paths = findPaths(folder);
  const known = await readLedger(paths.ledger, (ledger) => ledger.task(name)?.id);
  const id = known ?? (await withFacts(paths, ({ records, backlog }) => resolveTask(name, records, backlog)));
  const readLogs = () =>
    readLedger(paths.ledger, (ledger) => ({
      state: ledger.task(id)?.state.kind ?? "ready",
      logs: listStepLogs(ledger.eventsOfTask(id)),
    }));
  if (options.json) {
    printJson({ id, logs: (await readLogs()).logs });
    return 0;
  }
  const printed = new Map<string, number>();
  for (let isLast = false; !isLast; ) {
    const { state, logs } = await readLogs();
    isLast = !options.follow || state === "held" || hasEnded(state) || !(await daemonPid(paths));
    for (const log of logs) await printNewOutput(log, printed, isLast);
    if (!isLast) await sleep(FOLLOW_MS);
  }
  if (printed.size === 0) print(oneLine(`Nothing has run for ${id} yet.`));
  return 0;
};

async function printNewOutput({ step, file }: StepLog, printed: Map<string, number>, isLast: boolean): Promise<void> {
  const exists = existsSync(file);
  if (!printed.has(file) && (exists || isLast))
    print(colorize("bold", oneLine(`── ${step}${exists ? "" : " (no log is kept)"}`)));
  if (!exists) return;
  const start = printed.get(file) ?? 0;
  const stream = createReadStream(file, { start, encoding: "utf8" });
  for await (const text of stream) process.stdout.write(stripControls(text));
  printed.set(file, start + stream.bytesRead);
}

import { spawn } from "node:child_process";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROGRAM } from "../../../common/package-files.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths, makePrivateFolder } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { readLedger } from "../../../ledger/reader.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printReply } from "../../cli/requests.ts";
import { describeCheckResults } from "../../health/check-result.ts";
import { runQuickChecks } from "../../health/quick-checks.ts";
import { checkUntriedAgents } from "../../health/untried-agents.ts";
import { listStartDelays } from "../../status/alerts.ts";

/** Waits until the daemon is up, so that a failure to start is shown while the owner is still there. */
export const run: CommandHandler<{ until?: string; checks: boolean }> = async ({
  folder,
  options: { until, checks },
}) => {
  const paths = findPaths(folder);
  const config = loadConfig(paths.checkout);
  if (checks && !(await daemonPid(paths))) {
    // Whatever keeps the ledger from being read is reported by the quick checks.
    const found = await Promise.all([runQuickChecks(paths, config), checkUntriedAgents(paths, config).catch(() => [])]);
    const results = found.flat().filter(({ status }) => status !== "ok");
    if (results.length > 0) process.stderr.write(`${describeCheckResults(results).join("\n")}\n\n`);
    if (results.some(({ wastesNight }) => wastesNight)) {
      return printReply({
        exit: 1,
        text: "Not started, as nothing could land. To start anyway: nightmill start --no-checks",
      });
    }
  }
  makePrivateFolder(paths.logs);
  const log = join(paths.logs, `console-${new Date().toISOString().replaceAll(":", "-")}.log`);
  const output = openSync(log, "a");
  const args = [PROGRAM, "-C", paths.checkout, "run", ...(until ? ["--until", until] : [])];
  const daemon = spawn(process.execPath, args, {
    cwd: paths.checkout,
    detached: true,
    stdio: ["ignore", output, output, "ipc"],
  });
  const exit = await new Promise((resolve, reject) =>
    daemon
      .on("message", () => resolve(0))
      .on("exit", resolve)
      .on("error", reject),
  );
  if (daemon.connected) daemon.disconnect();
  daemon.unref();
  if (exit !== 0) return printReply({ exit: exit === 2 ? 2 : 1, text: readFileSync(log, "utf8").trimEnd() });
  const delays = listStartDelays(config, await readLedger(paths.ledger, (ledger) => ledger.factory), Date.now());
  const running = `Nightmill is running (pid ${daemon.pid})${until ? ` until ${until}` : ""}.`;
  const next = "Check on it with `nightmill status`; in the morning: nightmill report";
  return printReply({ exit: 0, text: [`${running} ${next}`, ...delays.map((delay) => `! ${delay}`)].join("\n") });
};

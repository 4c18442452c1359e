import { findPaths } from "../../../config/paths.ts";
import { daemonPid, readAddress, sendToDaemon } from "../../../daemon/control/address.ts";
import { takeLock } from "../../../daemon/lock.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printReply } from "../../cli/requests.ts";

/** Returns once the daemon has gone, so that `stop && start` works. */
export const run: CommandHandler<{ now?: boolean }> = async ({ folder, options: { now } }) => {
  const paths = findPaths(folder);
  const pid = await daemonPid(paths);
  const reply = await sendToDaemon(paths, { kind: "stop", now });
  if (!reply) return printReply({ exit: 0, text: "The daemon is not running." });
  printReply(reply);
  // Each try waits on the lock. A different pid means that a new daemon has started meanwhile.
  for (let unlock = takeLock(paths); ; unlock = takeLock(paths)) {
    unlock?.();
    if (unlock || (readAddress(paths)?.pid ?? pid) !== pid) return printReply({ exit: 0, text: "Stopped." });
  }
};

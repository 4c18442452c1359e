import { EMPTY_BACKLOG } from "../../backlog/snapshot.ts";
import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { takeLock } from "../lock.ts";
import { readBacklog } from "../tasks/sources.ts";
import { interpretCommand } from "./ledger-commands.ts";
import type { LedgerCommand } from "./requests.ts";

/** Records the owner's command while no daemon runs. Nothing if another process holds the lock. */
export async function recordOffline(paths: Paths, command: LedgerCommand): Promise<Reply | undefined> {
  const config = loadConfig(paths.checkout);
  const unlock = takeLock(paths);
  if (!unlock) return undefined;
  let ledger: Ledger | undefined;
  try {
    ledger = Ledger.open(paths.ledger);
    const isAboutTasks = command.kind !== "pause" && command.kind !== "resume";
    const backlog = isAboutTasks ? await readBacklog({ paths, config, ledger }) : EMPTY_BACKLOG;
    const { event, others = [], text, needsDaemon, editFiles } = interpretCommand(command, ledger, backlog, config);
    editFiles?.(paths.checkout);
    ledger.append(event, ...others);
    return { exit: 0, text: needsDaemon ? `${text} The daemon is not running: nightmill start` : text };
  } finally {
    ledger?.close();
    unlock();
  }
}

import { NOTHING_WANTED, readWanted } from "../../backlog/snapshot.ts";
import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { takeLock } from "../lock.ts";
import { decide } from "./decide.ts";
import type { Decision, Reply } from "./requests.ts";

/** Records the owner's answer while no daemon runs. Nothing if the lock is held. */
export async function decideAlone(paths: Paths, decision: Decision): Promise<Reply | undefined> {
  const config = loadConfig(paths.checkout);
  const unlock = takeLock(paths);
  if (!unlock) return undefined;
  let ledger: Ledger | undefined;
  try {
    ledger = Ledger.open(paths.ledger);
    const isAboutLines = decision.kind !== "pause" && decision.kind !== "resume";
    const wanted = isAboutLines ? await readWanted(paths, config, ledger) : NOTHING_WANTED;
    const { event, text, needsDaemon, patch } = decide(decision, ledger, wanted);
    patch?.(paths.checkout);
    ledger.append(event);
    return { exit: 0, text: needsDaemon ? `${text} The daemon is not running: nightmill start` : text };
  } finally {
    ledger?.close();
    unlock();
  }
}

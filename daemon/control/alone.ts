import { loadConfig } from "../../config/load.ts";
import type { Places } from "../../config/places.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { takeLock } from "../lock.ts";
import { NOTHING_WANTED, readWanted } from "../wanted/wanted.ts";
import { decide } from "./decide.ts";
import type { Decision, Reply } from "./requests.ts";

/** Records the owner's answer while no daemon runs. Nothing if the lock is held. */
export async function decideAlone(places: Places, decision: Decision): Promise<Reply | undefined> {
  const config = loadConfig(places.checkout);
  const unlock = takeLock(places);
  if (!unlock) return undefined;
  let ledger: Ledger | undefined;
  try {
    ledger = Ledger.open(places.ledger);
    const isAboutLines = decision.kind !== "pause" && decision.kind !== "resume";
    const wanted = isAboutLines ? await readWanted(places, config, ledger) : NOTHING_WANTED;
    const { event, text, needsDaemon, patch } = decide(decision, ledger, wanted);
    patch?.(places.checkout);
    ledger.append(event);
    return { exit: 0, text: needsDaemon ? `${text} The daemon is not running: nightmill start` : text };
  } finally {
    ledger?.close();
    unlock();
  }
}

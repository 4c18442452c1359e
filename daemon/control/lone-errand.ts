import { loadConfig } from "../../config/load.ts";
import type { Places } from "../../config/places.ts";
import { AlreadyRunning, runDaemon } from "../daemon.ts";
import { answer } from "./answer.ts";
import type { Errand, Reply } from "./requests.ts";
import { replyOf } from "./socket.ts";

/** Opens the factory for one errand; no builder runs. Nothing if the lock is held. */
export async function runErrandAlone(places: Places, errand: Errand, program: string): Promise<Reply | undefined> {
  let reply: Promise<Reply> | undefined;
  try {
    await runDaemon({
      places,
      program,
      config: loadConfig(places.checkout),
      mode: "errands",
      onStart: (daemon) => {
        reply = answer(daemon, errand, new AbortController().signal).catch(replyOf);
        daemon.loop.drain("its errand was done");
      },
    });
  } catch (error) {
    if (!(error instanceof AlreadyRunning)) throw error;
  }
  return reply;
}

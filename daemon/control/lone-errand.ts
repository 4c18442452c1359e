import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import { replyOf } from "../../lanes/socket/socket.ts";
import { AlreadyRunning, runDaemon } from "../daemon.ts";
import { answer } from "./answer.ts";
import type { Errand, Reply } from "./requests.ts";

/** Opens the factory for one errand; no builder runs. Nothing if the lock is held. */
export async function runErrandAlone(paths: Paths, errand: Errand, program: string): Promise<Reply | undefined> {
  let reply: Promise<Reply> | undefined;
  try {
    await runDaemon({
      paths,
      program,
      config: loadConfig(paths.checkout),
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

import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import { errorReply, type Reply } from "../../lanes/socket/client.ts";
import { AlreadyRunning, runDaemon } from "../daemon.ts";
import type { GateCommand } from "./requests.ts";

/** Runs a daemon for one command, with no builders. Nothing if another process holds the lock. */
export async function runInOwnDaemon(paths: Paths, command: GateCommand, program: string): Promise<Reply | undefined> {
  let reply: Promise<Reply> | undefined;
  try {
    await runDaemon({
      paths,
      program,
      config: loadConfig(paths.checkout),
      mode: "command",
      onStart: (daemon) => {
        reply = daemon.handle(command).catch(errorReply);
        daemon.drain("its command was done");
      },
    });
  } catch (error) {
    if (!(error instanceof AlreadyRunning)) throw error;
  }
  return reply;
}

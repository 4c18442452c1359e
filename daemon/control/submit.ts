import { Failure } from "../../common/errors.ts";
import type { Paths } from "../../config/paths.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import { sendToDaemon } from "./address.ts";
import { isLedgerCommand } from "./request-kinds.ts";
import type { GateCommand, LedgerCommand } from "./requests.ts";

const TRIES = 30;

/** Sends a command to the daemon or, with none running, carries it out in this process. */
export async function submit(paths: Paths, command: LedgerCommand | GateCommand, program: string): Promise<Reply> {
  // A daemon that is starting or stopping holds the lock, and does not listen.
  for (let tries = 0; tries < TRIES; tries++) {
    const reply =
      (await sendToDaemon(paths, command)) ??
      (isLedgerCommand(command)
        ? await (await import("./record-offline.ts")).recordOffline(paths, command)
        : await (await import("./one-command-daemon.ts")).runInOwnDaemon(paths, command, program));
    if (reply) return reply;
  }
  throw new Failure(
    "Another Nightmill holds this repository, and does not answer. Try again once it has started or stopped.",
  );
}

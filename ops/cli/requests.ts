import { UserError } from "../../common/errors.ts";
import { PROGRAM } from "../../common/package-files.ts";
import { findPaths } from "../../config/paths.ts";
import type { GateCommand, LedgerCommand } from "../../daemon/control/requests.ts";
import { submit } from "../../daemon/control/submit.ts";
import type { BuilderRequest } from "../../lanes/executor/builder-socket.ts";
import { BUILDER_SOCKET_VARIABLE, type Reply, send } from "../../lanes/socket/client.ts";
import { stripControls } from "../terminal/print.ts";

/** Prints a reply, and returns its exit code. */
export function printReply({ exit, text }: Reply): number {
  (exit === 0 ? process.stdout : process.stderr).write(`${stripControls(text)}\n`);
  return exit;
}

/** Has the daemon carry out a request, whether or not one is running, and prints the reply. */
export async function submitRequest(folder: string, request: LedgerCommand | GateCommand): Promise<number> {
  return printReply(await submit(findPaths(folder), request, PROGRAM));
}

export const isInLane = (): boolean => Boolean(process.env[BUILDER_SOCKET_VARIABLE]);

/** Sends a request from inside a lane, over the builder socket, and prints the reply. */
export async function sendBuilderRequest(request: BuilderRequest): Promise<number> {
  const reply = await send(process.env[BUILDER_SOCKET_VARIABLE], request);
  if (reply) return printReply(reply);
  throw new UserError(
    `\`nightmill ${request.kind}\` is for a builder, while it runs in a lane. To add a task: nightmill add "<text>"`,
  );
}

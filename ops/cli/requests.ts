import { UserError } from "../../common/errors.ts";
import { PROGRAM } from "../../common/package-files.ts";
import { findPaths } from "../../config/paths.ts";
import type { GateCommand, LedgerCommand } from "../../daemon/control/requests.ts";
import { submit } from "../../daemon/control/submit.ts";
import type { BuilderRequest } from "../../lanes/executor/builder-socket.ts";
import { BUILDER_SOCKET_VARIABLE, type Reply, send } from "../../lanes/socket/client.ts";
import { plain } from "../terminal/print.ts";

/** Prints a reply, and returns its exit code. */
export function tell({ exit, text }: Reply): number {
  (exit === 0 ? process.stdout : process.stderr).write(`${plain(text)}\n`);
  return exit;
}

export async function submitRequest(folder: string, request: LedgerCommand | GateCommand): Promise<number> {
  return tell(await submit(findPaths(folder), request, PROGRAM));
}

export const isInLane = (): boolean => Boolean(process.env[BUILDER_SOCKET_VARIABLE]);

export async function sendBuilderRequest(request: BuilderRequest): Promise<number> {
  const reply = await send(process.env[BUILDER_SOCKET_VARIABLE], request);
  if (reply) return tell(reply);
  throw new UserError(
    `\`nightmill ${request.kind}\` here is for a builder, during its turn in a lane. To add a task: nightmill add "<text>"`,
  );
}

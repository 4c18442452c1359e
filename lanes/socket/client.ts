import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { Failure, messageOf, UserError } from "../../common/errors.ts";

/** What the calling command prints, and its exit code. */
export interface Reply {
  exit: 0 | 1 | 2;
  text: string;
}

/** Set inside a lane, to the path of the builder socket. */
export const BUILDER_SOCKET_VARIABLE = "NIGHTMILL_SOCKET";

export const errorReply = (error: unknown): Reply => ({
  exit: error instanceof UserError ? 2 : 1,
  text: messageOf(error),
});

export const socketPath = (runtimeFolder: string, name: string): string =>
  process.platform === "win32" ? `\\\\.\\pipe\\${basename(runtimeFolder)}-${name}` : join(runtimeFolder, name);

/** Nothing if nobody listens there. */
export async function tryConnect(path: string | undefined): Promise<Socket | undefined> {
  if (!path) return undefined;
  const socket = connect(path);
  return once(socket, "connect").then(
    () => socket,
    () => undefined,
  );
}

/** Sends one request as a line of JSON. Nothing if nobody listens there. */
export async function send<Request>(path: string | undefined, request: Request): Promise<Reply | undefined> {
  const socket = await tryConnect(path);
  if (!socket) return undefined;
  socket.write(`${JSON.stringify(request)}\n`);
  const reply = await text(socket).catch(() => "");
  if (!reply) throw new Failure("The daemon stopped before it answered. See: nightmill status");
  return JSON.parse(reply);
}

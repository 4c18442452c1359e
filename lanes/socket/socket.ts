import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { Failure, messageOf, UserError } from "../../common/errors.ts";
import type { Reply, Request } from "../../daemon/control/requests.ts";

/** `signal` fires when the caller hangs up. */
export type Handler = (request: Request, signal: AbortSignal) => Promise<Reply>;

const REQUEST_MAX = 200_000;

export const replyOf = (error: unknown): Reply => ({
  exit: error instanceof UserError ? 2 : 1,
  text: messageOf(error),
});

/** Answers one JSON line with one reply. Returns how to close, which waits for the answers under way. */
export async function serve(path: string, handle: Handler): Promise<() => Promise<void>> {
  const callers = new Map<Socket, { hangUp: AbortController; answered?: Promise<unknown> }>();
  const server = createServer((socket) => {
    const caller: { hangUp: AbortController; answered?: Promise<unknown> } = { hangUp: new AbortController() };
    callers.set(socket, caller);
    let received = "";
    socket.setEncoding("utf8").on("error", () => {});
    socket.on("close", () => {
      caller.hangUp.abort();
      Promise.resolve(caller.answered).then(() => callers.delete(socket));
    });
    socket.on("data", (chunk) => {
      if (caller.answered) return;
      received += chunk;
      if (!received.endsWith("\n") && received.length <= REQUEST_MAX) return;
      const reply = async () => {
        if (received.length > REQUEST_MAX)
          throw new UserError("The request is past the limit of 200 kB. Make it shorter.");
        return handle(JSON.parse(received), caller.hangUp.signal);
      };
      caller.answered = reply()
        .catch(replyOf)
        .then((answer) => socket.end(JSON.stringify(answer)));
    });
  });
  await once(server.listen(path), "listening");
  return async () => {
    server.close();
    for (const { hangUp } of callers.values()) hangUp.abort();
    await Promise.all([...callers.values()].map(({ answered }) => answered));
    for (const socket of callers.keys()) socket.destroySoon();
  };
}

/** Nothing if nobody listens there. */
export async function dial(path: string | undefined): Promise<Socket | undefined> {
  const socket = path ? connect(path) : undefined;
  return (
    socket &&
    once(socket, "connect").then(
      () => socket,
      () => undefined,
    )
  );
}

export async function call(path: string | undefined, request: Request): Promise<Reply | undefined> {
  const socket = await dial(path);
  if (!socket) return undefined;
  socket.write(`${JSON.stringify(request)}\n`);
  const reply = await text(socket).catch(() => "");
  if (!reply) throw new Failure("The daemon stopped before it answered. See: nightmill status");
  return JSON.parse(reply);
}

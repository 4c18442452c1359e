import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import * as z from "zod";
import { UserError } from "../../common/errors.ts";
import { errorReply, type Reply } from "./client.ts";

/** `signal` fires when the caller disconnects. */
export type Handler<Request> = (request: Request, signal: AbortSignal) => Promise<Reply>;

interface Caller {
  disconnected: AbortController;
  answered?: Promise<unknown>;
}

const REQUEST_MAX = 200_000;

/** Answers one line of JSON per connection. Resolves with a function that closes the server once all are answered. */
export async function serve<Request>(
  path: string,
  schema: z.ZodType<Request>,
  handle: Handler<Request>,
): Promise<() => Promise<void>> {
  const callers = new Map<Socket, Caller>();
  const server = createServer((socket) => {
    const caller: Caller = { disconnected: new AbortController() };
    callers.set(socket, caller);
    let received = "";
    socket.setEncoding("utf8").on("error", () => {});
    socket.on("close", () => {
      caller.disconnected.abort();
      Promise.resolve(caller.answered).then(() => callers.delete(socket));
    });
    // Not readline, which would buffer an endless line without limit.
    socket.on("data", (chunk) => {
      if (caller.answered) return;
      received += chunk;
      if (!received.endsWith("\n") && received.length <= REQUEST_MAX) return;
      const reply = async () => handle(parseRequest(received, schema), caller.disconnected.signal);
      caller.answered = reply()
        .catch(errorReply)
        .then((answer) => socket.end(JSON.stringify(answer)));
    });
  });
  await once(server.listen(path), "listening");
  return async () => {
    server.close();
    for (const { disconnected } of callers.values()) disconnected.abort();
    await Promise.all([...callers.values()].map(({ answered }) => answered));
    for (const socket of callers.keys()) socket.destroySoon();
  };
}

function parseRequest<Request>(line: string, schema: z.ZodType<Request>): Request {
  if (line.length > REQUEST_MAX) throw new UserError("The request is past the limit of 200 kB. Make it shorter.");
  const parsed = schema.safeParse(JSON.parse(line));
  if (parsed.success) return parsed.data;
  throw new UserError(`This socket does not accept that request.\n${z.prettifyError(parsed.error)}`);
}

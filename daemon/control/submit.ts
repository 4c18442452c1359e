import { Failure } from "../../common/errors.ts";
import type { Paths } from "../../config/paths.ts";
import { call } from "../../lanes/socket/socket.ts";
import { readAddress } from "./address.ts";
import { type Decision, type Errand, isDecision, type Reply } from "./requests.ts";

const TRIES = 30;

/** Hands a request to the daemon or, with none running, takes its place for as long as the answer needs. */
export async function submit(paths: Paths, request: Decision | Errand, program: string): Promise<Reply> {
  // A daemon that is starting or stopping holds the lock, and does not listen.
  for (let tries = 0; tries < TRIES; tries++) {
    const reply = await call(readAddress(paths)?.socket, request);
    if (reply) return reply;
    const alone = isDecision(request)
      ? (await import("./alone.ts")).decideAlone(paths, request)
      : (await import("./lone-errand.ts")).runErrandAlone(paths, request, program);
    const own = await alone;
    if (own) return own;
  }
  throw new Failure(
    "Another Nightmill holds this repository, and does not answer. Try again once it has started or stopped.",
  );
}

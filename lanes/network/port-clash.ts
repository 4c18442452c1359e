import type { ProcessResult } from "../process/process.ts";
import { listListeners } from "./listeners.ts";

/** A server that fails to start is gone before any poll can see it, so only its message tells. */
const PORT_TAKEN = /EADDRINUSE|address already in use/i;

export const foundPortTaken = ({ exit, tail }: ProcessResult): boolean =>
  exit.kind === "exited" && exit.code !== 0 && PORT_TAKEN.test(tail);

/** A port that the gate could not listen on, and that is still in use. Even a pass may be that other server's answer. */
export function findForeignPort({ tail }: ProcessResult): number | undefined {
  if (!PORT_TAKEN.test(tail)) return undefined;
  const complaints = tail.split("\n").filter((line) => PORT_TAKEN.test(line));
  const named = [...complaints.join().matchAll(/(?::|port )(\d+)\b(?![.:]\d)/gi)].map(([, port]) => Number(port));
  return listListeners().find(({ port }) => named.includes(port))?.port;
}

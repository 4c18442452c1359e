import { consumeTrace } from "../process/trace.ts";
import { listListeners } from "./listeners.ts";

export const SOCKET_CALLS = "connect,bind";

const CALL = /\b(connect|bind)\(.*sin6?_port=htons\((\d+)\).*"(127\.[\d.]+|0\.0\.0\.0|::1?|::ffff:127\.[\d.]+)"/;

/** The ports that a traced gate tried to reach on its own loopback, and that are open on the machine's. */
export async function findMissedPorts(traceFile: string, reachable: number[]): Promise<number[]> {
  const ports = { connect: new Set<number>(), bind: new Set(reachable) };
  await consumeTrace(traceFile, (line) => {
    const [, call, port] = CALL.exec(line) ?? [];
    if (call === "connect" || call === "bind") ports[call].add(Number(port));
  });
  const onMachine = new Set(listListeners().map(({ port }) => port));
  return [...ports.connect].filter((port) => onMachine.has(port) && !ports.bind.has(port));
}

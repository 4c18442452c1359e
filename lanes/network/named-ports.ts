import { resolve } from "node:path";
import { log } from "../../common/log.ts";
import { isFile } from "../process/programs.ts";
import { contains } from "../sandbox/mount-rules.ts";
import { findListeningProcess, type Listener, listListeners } from "./listeners.ts";

const ADDRESS =
  /(?:(?<![a-z])([a-z][\w+]{0,63}):\/\/(?:[^\s/@]*@)?)?(?<![\w.-])(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])(?![\w.-])(?::(\d+))?/gi;
const PORT_SETTING = /port["']?\s*[:=]\s*["']?(\d{2,5})\b/gi;
/** For a URL, or a setting such as PGHOST, that leaves its port out. */
const DEFAULT_PORTS: [RegExp, number][] = [
  [/^(postgres|pg)/, 5432],
  [/^(mysql|maria)/, 3306],
  [/^(redis|valkey)/, 6379],
  [/^mongo/, 27_017],
  [/^amqp/, 5672],
  [/^(https|wss)$/, 443],
  [/^(http|ws)$/, 80],
];

export interface NamedPort {
  port: number;
  /** False if a URL says that it is another kind of server, such as a database. */
  mayBeDevServer: boolean;
}

/**
 * The ports of this machine's loopback that a step's variables and settings name, and on which something listens now.
 * The owner's dev server is left out even if it is named, as in `APP_URL`: it would answer in place of the change.
 */
export function findNamedPorts(texts: string[], checkout: string): NamedPort[] {
  const mayBeDevServer = new Map<number, boolean>();
  const note = (port: number | undefined, isWeb: boolean) => {
    if (port) mayBeDevServer.set(port, isWeb && mayBeDevServer.get(port) !== false);
  };
  const text = texts.join("\n");
  for (const match of text.matchAll(ADDRESS)) {
    const [, scheme = "", port] = match;
    const setting = /(\w*)\W*$/.exec(text.slice(Math.max(0, match.index - 40), match.index))?.[1] ?? "";
    const kind = (scheme || setting).toLowerCase();
    note(Number(port) || DEFAULT_PORTS.find(([pattern]) => pattern.test(kind))?.[1], /^(https?|wss?|)$/i.test(scheme));
  }
  for (const [, port] of text.matchAll(PORT_SETTING)) note(Number(port), true);
  // By convention, this variable is where the project's own server listens.
  for (const [, port] of text.matchAll(/^(?:export )?PORT=["']?(\d+)/gm))
    if (mayBeDevServer.get(Number(port))) mayBeDevServer.delete(Number(port));
  if (mayBeDevServer.size === 0) return [];
  const named = listListeners().filter(({ port }) => mayBeDevServer.has(port));
  const reachable = named.filter((listener) => !(mayBeDevServer.get(listener.port) && isDevServer(listener, checkout)));
  const ports = new Set(reachable.map(({ port }) => port));
  return [...ports].map((port) => ({ port, mayBeDevServer: mayBeDevServer.get(port) === true }));
}

/** Whether the server runs the checkout's own code. */
function isDevServer(listener: Listener, checkout: string): boolean {
  const server = findListeningProcess(listener, (cwd) => contains(checkout, cwd));
  if (!server) return false;
  const isProjectFile = (path: string) => contains(checkout, path) && isFile(path);
  // Servers such as Next.js and Puma replace their arguments with a title.
  const hasOwnTitle = server.argv.length === 1 && server.argv[0]?.includes(" ") === true;
  const isDev =
    hasOwnTitle || [server.program, ...server.argv].some((word) => isProjectFile(resolve(server.cwd, word)));
  if (isDev) log.info({ port: listener.port }, "a named port is served from the checkout, so steps cannot reach it");
  return isDev;
}

// Who listens on TCP ports, read from /proc. Other systems list nothing.
import { readdirSync, readFileSync } from "node:fs";
import { readLink } from "../process/process-table.ts";

export interface Listener {
  port: number;
  inode: string;
}

export interface ListeningProcess {
  cwd: string;
  program: string;
  argv: string[];
}

const LISTENING = /^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A(?: +\S+){5} +(\d+)/gm;

/** A process that has exited, or is another user's, cannot be read. */
function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The listeners in the network namespace of a process, by default this one. */
export function listListeners(pid: number | "self" = "self"): Listener[] {
  const table = ["tcp", "tcp6"]
    .map((name) => attempt(() => readFileSync(`/proc/${pid}/net/${name}`, "utf8")))
    .join("\n");
  return [...table.matchAll(LISTENING)].map(([, port = "", inode = ""]) => ({
    port: Number.parseInt(port, 16),
    inode,
  }));
}

const listPids = (): string[] => (attempt(() => readdirSync("/proc")) ?? []).filter((name) => /^\d+$/.test(name));

/** The listeners on the private loopback of whatever runs in a folder. */
export function listPrivateListeners(isIn: (cwd: string) => boolean): Listener[] {
  const ours = readLink("/proc/self/ns/net");
  const pid = listPids().find(
    (one) => isIn(readLink(`/proc/${one}/cwd`)) && ![ours, ""].includes(readLink(`/proc/${one}/ns/net`)),
  );
  return pid ? listListeners(Number(pid)) : [];
}

/** The process that has this socket open, among those whose working folder `isIn` accepts. */
export function findListeningProcess(
  { inode }: Listener,
  isIn: (cwd: string) => boolean,
): ListeningProcess | undefined {
  for (const pid of listPids()) {
    const link = (name: string) => readLink(`/proc/${pid}/${name}`);
    const cwd = link("cwd");
    if (!isIn(cwd)) continue;
    const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
    if (!descriptors.some((descriptor) => link(`fd/${descriptor}`) === `socket:[${inode}]`)) continue;
    const argv = attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"))?.split("\0") ?? [];
    return { cwd, program: link("exe"), argv: argv.filter(Boolean) };
  }
  return undefined;
}

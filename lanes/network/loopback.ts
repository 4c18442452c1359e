import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Loopback } from "../process/process.ts";
import { findOnPath } from "../process/programs.ts";
import { systemPath } from "../process/shell.ts";

const START_LIMIT_MS = 10_000;
/** Each one is a pasta process of about 30 MB. */
const IDLE_MS = 120_000;
/** Stands for the machine's own resolver, when that is on the loopback. pasta forwards what is sent to it. */
const DNS_ADDRESS = "169.254.1.1";
const LOCAL_NAMESERVER = /^nameserver\s+(127\.\S+|::1)\s*$/gm;

interface Namespace extends Loopback {
  /** The forwarded ports, joined by commas. */
  ports: string;
  pasta: ChildProcess;
  idleTimer?: NodeJS.Timeout;
}

/**
 * Network namespaces, each with a loopback of its own and, through pasta, a way to the outside. One takes up to 100 ms
 * to start, so they are reused. Nothing of a step survives in one, because its sandbox ends all of its processes.
 */
export class LoopbackPool {
  readonly #idle = new Set<Namespace>();

  /** Lends a loopback on which only these ports lead to the machine's own. */
  async use<Result>(hostPorts: number[], run: (loopback: Loopback) => Promise<Result>): Promise<Result> {
    const ports = [...new Set(hostPorts)].sort((a, b) => a - b).join();
    const idle = [...this.#idle].findLast((namespace) => namespace.ports === ports && isAlive(namespace));
    if (idle) this.#idle.delete(idle);
    const namespace = idle ?? (await startNamespace(ports));
    clearTimeout(namespace.idleTimer);
    try {
      return await run(namespace);
    } finally {
      this.#idle.add(namespace);
      namespace.idleTimer = setTimeout(() => this.#stop(namespace), IDLE_MS).unref();
    }
  }

  close(): void {
    for (const namespace of this.#idle) this.#stop(namespace);
  }

  #stop(namespace: Namespace): void {
    this.#idle.delete(namespace);
    stopPasta(namespace.pasta);
  }
}

const isAlive = ({ pasta }: Namespace): boolean => pasta.exitCode === null && pasta.signalCode === null;

async function startNamespace(ports: string): Promise<Namespace> {
  const program = findOnPath("pasta");
  if (!program) throw new Error("pasta is not installed");
  const resolver = readTextOrEmpty("/etc/resolv.conf");
  const forwarded = resolver.replace(LOCAL_NAMESERVER, `nameserver ${DNS_ADDRESS}`);
  const args = [
    ...["--quiet", "--foreground", "--config-net", "--no-map-gw"],
    // By default pasta forwards every port that is in use, in both directions.
    ...["-t", "none", "-u", "none", "-U", "none", "-T", ports || "none"],
    ...(forwarded === resolver ? [] : ["--dns-forward", DNS_ADDRESS]),
    ...(process.getuid?.() === 0 ? ["--runas", "0", "--netns-only"] : []),
    // `cat` holds the namespace open until its input closes, which also happens if the daemon is killed.
    ...["--", "/bin/sh", "-c", "echo ready; exec cat"],
  ];
  const pasta = spawn(program, args, { cwd: "/", env: { PATH: systemPath() }, detached: true });
  let errors = "";
  pasta.stderr.on("data", (chunk) => {
    errors = (errors + chunk).slice(-2000);
  });
  pasta.stdin.on("error", () => {});
  const signal = AbortSignal.timeout(START_LIMIT_MS);
  const outcomes = [once(pasta.stdout, "data", { signal }).then(() => true), once(pasta, "exit").then(() => false)];
  const isReady = await Promise.race(outcomes).catch(() => false);
  if (!isReady) {
    stopPasta(pasta);
    const reason = errors.split("\n").findLast((line) => line && !line.includes("syslog"));
    throw new Error(`pasta did not start${reason ? `: ${reason}` : ""}`);
  }
  const pid = Number.parseInt(readFileSync(`/proc/${pasta.pid}/task/${pasta.pid}/children`, "utf8"), 10);
  for (const stream of [pasta.stdin, pasta.stdout, pasta.stderr]) (stream as Socket).unref();
  pasta.unref();
  log.info({ childPid: pasta.pid, hostPorts: ports }, "loopback started");
  return { pid, ports, pasta, resolver: forwarded === resolver ? undefined : forwarded };
}

/** The whole group, since a pasta that fails to start leaves its child waiting. */
function stopPasta({ pid, stdin, stdout, stderr }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // It has exited already.
  }
  for (const stream of [stdin, stdout, stderr]) stream?.destroy();
}

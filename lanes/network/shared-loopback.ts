import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { log } from "../../common/log.ts";
import type { ProcessResult } from "../process/process.ts";
import { contains } from "../sandbox/mount-rules.ts";
import { findListeningProcess, listListeners } from "./listeners.ts";
import { findForeignPort, foundPortTaken } from "./port-clash.ts";

/** Runs a gate once. It calls `watch` with the gate's folder, and the function that it gets back when the gate has ended. */
type Attempt<Result> = (watch: (folder: string) => () => void) => Promise<Result>;

const POLL_MS = 50;
const POLL_MAX_MS = 500;
const PORT_WAIT_MS = 60_000;

/** Where gates have no loopback of their own, this finds out which of them listen, and has those take turns. */
export class SharedLoopback {
  readonly #turns = new PQueue({ concurrency: 1 });
  /** By command, the ports on which it has listened. */
  readonly #listening = new Map<string, Set<number>>();
  /** The commands that have run to their end without listening. */
  readonly #quiet = new Set<string>();
  readonly #unordered = new Map<Promise<unknown>, { command: string; hasClashed: boolean }>();

  async run<Result extends ProcessResult>(
    command: string,
    { hasServices, signal }: { hasServices: boolean; signal: AbortSignal },
    attempt: Attempt<Result>,
  ): Promise<Result> {
    const cannotBeWatched = process.platform !== "linux";
    const mayListen = hasServices || cannotBeWatched || (this.#listening.size > 0 && !this.#quiet.has(command));
    // Set if a builder's server took one of the gate's ports while it ran.
    let takenPort: number | undefined;
    const watch = (folder: string) => {
      takenPort = undefined;
      return watchPorts(folder, (port, isOwn) => {
        if (isOwn) this.noteListening(command, port);
        else if (this.#listening.get(command)?.has(port)) takenPort = port;
      });
    };
    if (!mayListen) {
      const run = { command, hasClashed: false };
      const running = attempt(watch);
      this.#unordered.set(running, run);
      const result = await running.finally(() => this.#unordered.delete(running));
      const foreignPort = findForeignPort(result);
      if (foreignPort || foundPortTaken(result)) this.noteListening(command, foreignPort);
      else if (!run.hasClashed) return this.#noteEnd(command, result);
      log.info({ program: command.split(" ", 1)[0] }, "a gate may have met another run's server, and runs again alone");
    }
    return this.#turns.add(async () => {
      const others = [...this.#unordered].filter(([, other]) => !this.#quiet.has(other.command));
      await Promise.allSettled(others.map(([running]) => running));
      for (;;) {
        await this.#waitForPorts(command, signal);
        const result = await attempt(watch);
        const foreignPort = takenPort ?? findForeignPort(result);
        if (!foreignPort) return this.#noteEnd(command, result);
        this.noteListening(command, foreignPort);
      }
    });
  }

  noteListening(command: string, port?: number): void {
    const ports = this.#listening.get(command) ?? new Set();
    this.#listening.set(command, port ? ports.add(port) : ports);
    this.#quiet.delete(command);
    // Any of them may have taken this server for its own.
    if (this.#unordered.size + this.#turns.pending < 2) return;
    for (const run of this.#unordered.values()) run.hasClashed ||= !this.#quiet.has(run.command);
  }

  #noteEnd<Result extends ProcessResult>(command: string, result: Result): Result {
    if (result.exit.kind === "exited" && result.exit.code === 0 && !this.#listening.has(command))
      this.#quiet.add(command);
    return result;
  }

  /** A builder's server, or the owner's, would answer in place of the gate's own. */
  async #waitForPorts(command: string, signal: AbortSignal): Promise<void> {
    const ports = this.#listening.get(command);
    const giveUpAt = Date.now() + PORT_WAIT_MS;
    for (let polls = 0; ; polls++) {
      const taken = ports && listListeners().find(({ port }) => ports.has(port));
      if (!taken) return;
      if (polls === 0) log.info({ port: taken.port }, "a gate waits for its port");
      if (Date.now() > giveUpAt)
        throw new Error(`Port ${taken.port}, which the gate listens on, is in use. Stop that server`);
      await sleep(POLL_MAX_MS, undefined, { signal });
    }
  }
}

/** Reports each new listener in any worktree, and whether it is in this one. Returns a function that stops watching. */
function watchPorts(folder: string, onListen: (port: number, isOwn: boolean) => void): () => void {
  const seen = new Set<string>();
  let delayMs = POLL_MS;
  const poll = () => {
    for (const listener of listListeners()) {
      if (seen.has(listener.inode)) continue;
      seen.add(listener.inode);
      const server = findListeningProcess(listener, (cwd) => contains(dirname(folder), cwd));
      if (server) onListen(listener.port, contains(folder, server.cwd));
    }
    delayMs = Math.min(POLL_MAX_MS, delayMs + 1);
    timer = setTimeout(poll, delayMs);
  };
  let timer = setTimeout(poll, delayMs);
  return () => clearTimeout(timer);
}

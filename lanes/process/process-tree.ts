import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../common/log.ts";
import type { Pipe } from "./pipes.ts";
import { listProcesses, type ProcessInfo, readStartTime } from "./process-table.ts";

// Pids are assigned in increasing order, and cannot wrap around within this time.
const RECENT_MS = 300;
// How long to keep sending SIGKILL. A process in uninterruptible sleep, or another user's, may never exit.
const KILL_LIMIT_MS = 2000;
const RESCANS_MAX = 5;

/**
 * All the processes of one step: those with its marker in their environment, those that write to its pipes, those in
 * the root process's session, those found by an earlier scan, and the descendants of all these. Libraries such as
 * tree-kill follow only parent pids, so they miss a process whose parent has exited.
 */
export class ProcessTree {
  readonly marker: string;
  readonly pipes: Pipe[] = [];
  #root: { pid: number; started: number; spawnedAt: number } | undefined;
  #knownStartTimes = new Map<number, number>();
  #needsRescan = false;

  constructor(marker: string) {
    this.marker = marker;
  }

  setRoot(pid: number): void {
    this.#root = { pid, started: readStartTime(pid), spawnedAt: performance.now() };
  }

  /** What the reaper needs to find these processes after the daemon has died. */
  get selectors(): string[] {
    const root = this.#root ? [`group:${this.#root.pid}:${this.#root.started}`] : [];
    const markers = [this.marker, ...this.pipes.map(({ name }) => name)].map((marker) => `mark:${marker}`);
    return [...markers, ...root, ...[...this.#knownStartTimes].map(([pid, started]) => `pid:${pid}:${started}`)];
  }

  listMembers(): ProcessInfo[] {
    const { pid: root, started: since = 0, spawnedAt = -Infinity } = this.#root ?? {};
    const candidates = listProcesses(performance.now() - spawnedAt < RECENT_MS ? root : 0).filter(
      ({ pid, started }) => started >= since && pid !== process.pid,
    );
    // Once the session is empty, its id may be reused by an unrelated process.
    const reused = candidates.some(({ pid, started }) => pid === root && started > since + 2);
    const members = new Set<ProcessInfo>();
    const children = new Map<number, ProcessInfo[]>();
    this.#needsRescan = false;
    for (const entry of candidates) {
      const known = (entry.group === root && !reused) || this.#knownStartTimes.get(entry.pid) === entry.started;
      if (known || this.#hasMarkerOrPipe(entry)) members.add(entry);
      else if (!children.get(entry.parent)?.push(entry)) children.set(entry.parent, [entry]);
    }
    for (const { pid } of members) for (const child of children.get(pid) ?? []) members.add(child);
    this.#knownStartTimes = new Map([...members].map(({ pid, started }) => [pid, started]));
    return [...members];
  }

  /** Sends SIGTERM to every process, and SIGKILL to those left after `graceMs`. Returns the pids that it found. */
  async terminate(graceMs: number, wrapper?: number): Promise<number[]> {
    let survivors = await this.#findSurvivors();
    const found = pidsOf(survivors);
    if (found.length === 0) return found;
    // A wrapper kills everything inside it as soon as its command exits. Pausing it gives the others time to clean up.
    for (const { pid } of survivors) if (pid === wrapper) sendSignal(pid, "SIGSTOP");
    for (const { pid } of survivors) if (pid !== wrapper) sendSignal(pid, "SIGTERM");
    const killAt = performance.now() + graceMs;
    const killed = new Set<number>();
    for (let pauseMs = 1; survivors.length > 0 && performance.now() < killAt + KILL_LIMIT_MS; pauseMs *= 2) {
      const force = performance.now() >= killAt || survivors.every(({ pid }) => pid === wrapper);
      for (const { pid } of force ? survivors : []) {
        sendSignal(pid, "SIGKILL");
        // A paused wrapper always needs SIGKILL, so that is not worth a warning.
        if (pid !== wrapper) killed.add(pid);
      }
      await sleep(Math.min(pauseMs, force ? 5 : 50));
      survivors = await this.#findSurvivors();
    }
    const pid = this.#root?.pid;
    if (killed.size > 0) log.warn({ childPid: pid, pids: [...killed], graceMs }, "processes needed SIGKILL");
    if (survivors.length > 0) log.error({ childPid: pid, pids: pidsOf(survivors) }, "processes survived SIGKILL");
    return found;
  }

  /** Rescans an empty result if some process was in the middle of an exec, when its environment is unreadable. */
  async #findSurvivors(): Promise<ProcessInfo[]> {
    for (let rescans = 0; ; rescans++) {
      const members = this.listMembers();
      if (members.length > 0 || !this.#needsRescan || rescans === RESCANS_MAX) return members;
      await sleep(2 ** rescans);
    }
  }

  #hasMarkerOrPipe(entry: ProcessInfo): boolean {
    const environment = entry.environment();
    this.#needsRescan ||= environment === undefined;
    if (environment?.includes(this.marker)) return true;
    const outputs = entry.outputs();
    return this.pipes.some(({ name }) => outputs.includes(name));
  }
}

/** Windows has no signals or sessions, and can find a process tree only while its root is alive. */
export function killWindowsTree(pid: number): Promise<void> {
  return new Promise((resolve) => execFile("taskkill", ["/pid", String(pid), "/t", "/f"], () => resolve()));
}

const pidsOf = (processes: ProcessInfo[]): number[] => processes.map(({ pid }) => pid);

function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just exited, or belongs to another user.
  }
}

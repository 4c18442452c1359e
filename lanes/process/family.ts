import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pipe } from "./pipes.ts";
import { listProcesses, type Running, startOfChild } from "./table.ts";

// Pids are given out in order, and cannot come full circle in this time.
const RECENT_MS = 300;
// A process in uninterruptible sleep, or one of another user, may never go.
const KILL_LIMIT_MS = 2000;
const SECOND_LOOKS = 5;

/**
 * The processes of one step: those that carry its mark in their environment or print to its pipes, those in its
 * first process's session, those seen in it before, and the children of all these.
 */
export class Family {
  readonly mark: string;
  readonly pipes: Pipe[] = [];
  #leader: { pid: number; started: number; spawnedAt: number } | undefined;
  #noted = new Map<number, number>();
  #unsure = false;

  constructor(mark: string) {
    this.mark = mark;
  }

  beginWith(pid: number): void {
    this.#leader = { pid, started: startOfChild(pid), spawnedAt: performance.now() };
  }

  /** What the reaper needs to find the family without this process. */
  get clues(): string[] {
    const leader = this.#leader ? [`group:${this.#leader.pid}:${this.#leader.started}`] : [];
    const marks = [this.mark, ...this.pipes.map(({ name }) => name)].map((mark) => `mark:${mark}`);
    return [...marks, ...leader, ...[...this.#noted].map(([pid, started]) => `pid:${pid}:${started}`)];
  }

  members(): Running[] {
    const { pid: leader, started: since = 0, spawnedAt = -Infinity } = this.#leader ?? {};
    const young = listProcesses(performance.now() - spawnedAt < RECENT_MS ? leader : 0).filter(
      ({ pid, started }) => started >= since && pid !== process.pid,
    );
    // Once the session is empty, its number may go to a stranger.
    const reused = young.some(({ pid, started }) => pid === leader && started > since + 2);
    const members = new Set<Running>();
    const children = new Map<number, Running[]>();
    this.#unsure = false;
    for (const entry of young) {
      const known = (entry.group === leader && !reused) || this.#noted.get(entry.pid) === entry.started;
      if (known || this.#isMarked(entry)) members.add(entry);
      else if (!children.get(entry.parent)?.push(entry)) children.set(entry.parent, [entry]);
    }
    for (const { pid } of members) for (const child of children.get(pid) ?? []) members.add(child);
    this.#noted = new Map([...members].map(({ pid, started }) => [pid, started]));
    return [...members];
  }

  /** SIGTERM to all, and SIGKILL to whatever is left after `graceMs`. */
  async end(graceMs: number, wrapper?: number): Promise<void> {
    let left = await this.#survivors();
    if (left.length === 0) return;
    // A wrapper takes everything down as soon as its command ends. Frozen, it leaves the rest their time to clean up.
    for (const { pid } of left) if (pid === wrapper) send(pid, "SIGSTOP");
    for (const { pid } of left) if (pid !== wrapper) send(pid, "SIGTERM");
    const killAt = performance.now() + graceMs;
    for (let pauseMs = 1; left.length > 0 && performance.now() < killAt + KILL_LIMIT_MS; pauseMs *= 2) {
      const hard = performance.now() >= killAt || left.every(({ pid }) => pid === wrapper);
      if (hard) for (const { pid } of left) send(pid, "SIGKILL");
      await sleep(Math.min(pauseMs, hard ? 5 : 50));
      left = await this.#survivors();
    }
  }

  async #survivors(): Promise<Running[]> {
    for (let look = 0; ; look++) {
      const members = this.members();
      if (members.length > 0 || !this.#unsure || look === SECOND_LOOKS) return members;
      await sleep(2 ** look);
    }
  }

  #isMarked(entry: Running): boolean {
    const environment = entry.environment();
    this.#unsure ||= environment === undefined;
    if (environment?.includes(this.mark)) return true;
    const outputs = entry.outputs();
    return this.pipes.some(({ name }) => outputs.includes(name));
  }
}

/** Windows has no signals or sessions, and knows a tree only while its root lives. */
export function endWindowsTree(pid: number): Promise<void> {
  return new Promise((resolve) => execFile("taskkill", ["/pid", String(pid), "/t", "/f"], () => resolve()));
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just gone, or is another user's.
  }
}

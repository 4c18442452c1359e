import { mkdirSync } from "node:fs";
import { vi } from "vitest";
import { findPaths } from "../../config/paths.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { readLedger } from "../../ledger/reader.ts";
import { night } from "./night.ts";

export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

/** A local time on a day of March 2024, such as `at(4, "22:00")`. */
export const at = (day, time) => new Date(`2024-03-${String(day).padStart(2, "0")}T${time}`).getTime();

/** A scratch repository whose ledger is written event by event, each at a time of the test's choosing. */
export function writtenLedger(options = {}) {
  const site = night({ ...options, env: { TZ: process.env.TZ } });
  vi.stubEnv("NIGHTMILL_HOME", site.env.NIGHTMILL_HOME);
  const paths = findPaths(site.checkout);
  vi.unstubAllEnvs();
  mkdirSync(paths.state, { recursive: true });
  /** Takes `[time, event, ...]` entries in any order. */
  const write = (entries) => {
    const ledger = Ledger.open(paths.ledger);
    const clock = vi.spyOn(Date, "now");
    for (const [time, ...events] of entries.toSorted(([a], [b]) => a - b)) {
      clock.mockReturnValue(time);
      ledger.appendAll(events);
    }
    clock.mockRestore();
    ledger.close();
  };
  return Object.assign(site, { paths, write });
}

/** Writes these entries to a new ledger, and runs a query on it. */
export function queryEntries(entries, read) {
  const site = writtenLedger();
  site.write(entries);
  return readLedger(site.paths.ledger, read);
}

export const started = (lanes = 2) => ({ kind: "daemon.started", pid: 1, lanes, sandboxed: false });
export const stopped = { kind: "daemon.stopped", reason: "you stopped it" };
export const idle = (cause, ...pools) => ({ kind: "lanes.idle", cause, pools });

const call = (model, more) => ({
  agent: model,
  model,
  vendor: "acme",
  pool: "acme",
  outcome: { kind: "finished" },
  durationMs: 1,
  log: "x",
  ...more,
});

/** A builder's run in a lane. `use` goes into its `build.finished`. */
export function build(
  task,
  from,
  to,
  { lane = 1, attempt = 1, model = "small", lineTier = "T1", tier = lineTier, title = `Do ${task}`, ...use } = {},
) {
  const run = { task, lane, attempt };
  return [
    [
      from,
      {
        kind: "build.started",
        ...run,
        agent: model,
        model,
        vendor: "acme",
        title,
        wording: "w",
        lineTier,
        tier,
        commit: "0",
        log: "x",
      },
    ],
    [
      to,
      { kind: "build.finished", ...run, ...call(model, use) },
      { kind: "work.kept", task, lane, work: { base: "0", commit: "1" } },
    ],
  ];
}

export const contract = (task, added = 10, substance = "code") => ({
  kind: "contract.passed",
  task,
  size: { files: 1, added, removed: 2, substance },
  reviewReasons: [],
  durationMs: 1,
});
export const failed = (task, topic = "test") => ({
  kind: "task.failed",
  task,
  attempt: 1,
  stage: "gate",
  topic,
  reason: "Red",
  evidence: "",
  signature: String(Math.random()),
});
export const landed = (task, durationMs, more = {}) => ({
  kind: "task.landed",
  task,
  title: `Do ${task}`,
  commit: task.padEnd(40, "0"),
  durationMs,
  gateMs: 0,
  cached: false,
  ...more,
});
export const reviewCall = (task, role, agent, more = {}) => ({
  kind: "review.called",
  task,
  role,
  answered: true,
  ...call(agent, { pool: "other", metered: true, costUsd: 0.25, ...more }),
});
export const verdict = (task, agent, found, durationMs, more = {}) => ({
  kind: "review.finished",
  task,
  round: 1,
  agent,
  verdict: found,
  blockers: [],
  improvements: 0,
  durationMs,
  ...more,
});
export const gateRun = (gate, outcome, durationMs) => ({
  kind: "gate.finished",
  gate,
  outcome,
  durationMs,
  commit: "1",
  purpose: "landing",
  tasks: [],
  key: "k",
  log: "x",
});

/** A task that is built in a minute, and lands a second later. */
export const quickTask = (task, from, { commit = task.padEnd(40, "0"), ...options } = {}) => [
  ...build(task, from, from + MINUTE, options),
  [from + MINUTE + SECOND, contract(task), landed(task, SECOND, { commit, title: options.title ?? `Do ${task}` })],
];

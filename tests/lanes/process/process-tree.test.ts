import { execFileSync, spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sweepStrays } from "../../../lanes/process/strays.ts";
import { supervise } from "../../../lanes/process/supervise.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { createSpec, daemonArgv, inOwnSession, startDaemon, trackSleepers, waitForFile } from "./support.ts";

const MUTE = ">/dev/null 2>&1";
/** Four `sleep` processes, each of which evades a different way of finding descendants. */
const startHiddenSleepers = (sleep) =>
  `(${inOwnSession(sleep)} ${MUTE} &); (env -i ${sleep} ${MUTE} &); (trap '' TERM; exec ${sleep}) & env -i ${inOwnSession(sleep)} ${MUTE} &`;
const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";

function reaperOf(daemon) {
  const table = execFileSync("ps", ["-axo", "pid=,ppid=,args="], { encoding: "utf8" });
  return Number(new RegExp(`(\\d+) +${daemon.pid} .*nightmill-reaper`).exec(table)[1]);
}

test("kills all descendants after a normal exit, even one that holds the output open", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  // The last sleeper can be found only through its parent, so the watchdog must have seen that.
  let ticks = 0;
  const countTick = () => ++ticks < 0;
  const spec = createSpec(`${startHiddenSleepers(sleep)} ${UNTIL_GO}; echo done`);
  const running = supervise({ ...spec, progress: { isPaused: countTick } });
  await waitForCount(4);
  const seen = ticks;
  await expect.poll(() => ticks, { timeout: 30_000 }).toBeGreaterThan(seen);
  writeFileSync(join(spec.cwd, "go"), "");
  expect(await running).toMatchObject({ exit: { kind: "exited", code: 0 }, tail: "done\n" });
  expect(pids()).toEqual([]);
});

test("kills the descendants of a command that exits at once", async () => {
  const { sleep, pids } = trackSleepers();
  const spec = createSpec(`(${inOwnSession(sleep)} ${MUTE} &); (env -i ${sleep} ${MUTE} &)`);
  for (let round = 0; round < 30; round++) await supervise(spec);
  expect(pids()).toEqual([]);
});

test("an abort sends SIGTERM first, then SIGKILL", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  const stop = new AbortController();
  const tidy = `sh -c 'trap "sleep 0.1; touch tidied; exit" TERM; ${sleep} & wait'`;
  const spec = createSpec(`${startHiddenSleepers(sleep)} ${tidy}; true`, { signal: stop.signal });
  const running = supervise(spec);
  await waitForCount(5);
  stop.abort();
  expect((await running).exit).toEqual({ kind: "stopped" });
  expect(existsSync(join(spec.cwd, "tidied"))).toBe(true);
  expect(pids()).toEqual([]);
});

test("an unrelated process in the same folder, and another step, are left alone", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  const spec = createSpec(UNTIL_GO);
  const running = supervise(spec);
  const stop = new AbortController();
  const other = supervise(createSpec(sleep, { cwd: spec.cwd, signal: stop.signal }));
  spawn("sleep", sleep.split(" ").slice(1), { cwd: spec.cwd, stdio: "ignore" });
  await waitForCount(2);
  writeFileSync(join(spec.cwd, "go"), "");
  await running;
  expect(pids()).toHaveLength(2);
  stop.abort();
  await other;
  expect(pids()).toHaveLength(1);
});

test.each([false, true])("nothing survives a kill of the daemon (spareDescendants: %s)", async (spareDescendants) => {
  const ours = trackSleepers();
  const unrelated = trackSleepers();
  const spec = createSpec(`${startHiddenSleepers(ours.sleep)} wait`, { spareDescendants });
  const { daemon } = startDaemon({ spec });
  await ours.waitForCount(4);
  spawn("sleep", unrelated.sleep.split(" ").slice(1), { cwd: spec.cwd, stdio: "ignore" });
  daemon.kill("SIGKILL");
  await ours.waitForCount(0);
  expect(unrelated.pids()).toHaveLength(1);
});

test("the next daemon kills the strays when the reaper was killed too", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  const state = scratchFolder();
  const { daemon, result } = startDaemon({
    state,
    spec: createSpec(`(${inOwnSession(sleep)} &); env -i ${sleep}; true`),
  });
  await waitForCount(2);
  process.kill(reaperOf(daemon), "SIGKILL");
  daemon.kill("SIGKILL");
  await result;
  await sweepStrays(scratchFolder());
  expect(pids()).toHaveLength(2);
  await sweepStrays(state);
  expect(pids()).toEqual([]);
});

test("a process that a deploy started keeps running, and can print, after the daemon exits", async () => {
  const server = `(for i in $(seq 1000); do [ -e go ] && break; sleep 0.02; done; echo a; echo b >&2; touch served) &`;
  const spec = createSpec(`${server} echo deployed`, { spareDescendants: true });
  expect(await startDaemon({ spec }).result).toMatchObject({ exit: { code: 0 }, tail: "deployed\n" });
  writeFileSync(join(spec.cwd, "go"), "");
  await waitForFile(join(spec.cwd, "served"));
});

test("the steps of a Nightmill that a gate runs belong to that gate", async () => {
  const { sleep, pids } = trackSleepers();
  const inner = createSpec(`${inOwnSession(sleep)} &`, { spareDescendants: true });
  const { exit } = await supervise(createSpec("", { argv: daemonArgv({ spec: inner }) }));
  expect(exit).toEqual({ kind: "exited", code: 0 });
  expect(pids()).toEqual([]);
});

test.skipIf(process.platform !== "linux")("finds a process that only its output pipe identifies", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  const stray = `(env -i ${inOwnSession(`sh -c '> left; exec ${sleep}'`)} &); until [ -e left ]; do sleep 0.02; done`;
  await supervise(createSpec(stray));
  expect(pids()).toEqual([]);
  const { daemon } = startDaemon({ spec: createSpec(`${stray}; ${UNTIL_GO}`) });
  await waitForCount(1);
  daemon.kill("SIGKILL");
  await waitForCount(0);
});

import { execFileSync, spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sweepStrays } from "../../../lanes/process/strays.ts";
import { supervise } from "../../../lanes/process/supervise.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { appears, daemonArgv, inOwnSession, sleepers, startDaemon, step } from "./support.ts";

const MUTE = ">/dev/null 2>&1";
/** Four sleepers, each of which slips past another way of finding them. */
const scatter = (sleep) =>
  `(${inOwnSession(sleep)} ${MUTE} &); (env -i ${sleep} ${MUTE} &); (trap '' TERM; exec ${sleep}) & env -i ${inOwnSession(sleep)} ${MUTE} &`;
const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";

function reaperOf(daemon) {
  const table = execFileSync("ps", ["-axo", "pid=,ppid=,args="], { encoding: "utf8" });
  return Number(new RegExp(`(\\d+) +${daemon.pid} .*nightmill-reaper`).exec(table)[1]);
}

test("nothing survives a normal exit, though it holds the output open", async () => {
  const { sleep, pids, reach } = sleepers();
  // The last sleeper can be found only through its parent, so the watchdog must have seen that.
  let surveys = 0;
  const excused = () => ++surveys < 0;
  const spec = step(`${scatter(sleep)} ${UNTIL_GO}; echo done`, { progress: { excused } });
  const running = supervise(spec);
  await reach(4);
  const seen = surveys;
  await expect.poll(() => surveys, { timeout: 30_000 }).toBeGreaterThan(seen);
  writeFileSync(join(spec.cwd, "go"), "");
  expect(await running).toMatchObject({ exit: { kind: "exited", code: 0 }, tail: "done\n" });
  expect(pids()).toEqual([]);
});

test("nothing survives an instant step either", async () => {
  const { sleep, pids } = sleepers();
  const spec = step(`(${inOwnSession(sleep)} ${MUTE} &); (env -i ${sleep} ${MUTE} &)`);
  for (let round = 0; round < 30; round++) await supervise(spec);
  expect(pids()).toEqual([]);
});

test("a stop is gentle first, then hard", async () => {
  const { sleep, pids, reach } = sleepers();
  const stop = new AbortController();
  const tidy = `sh -c 'trap "sleep 0.1; touch tidied; exit" TERM; ${sleep} & wait'`;
  const spec = step(`${scatter(sleep)} ${tidy}; true`, { signal: stop.signal });
  const running = supervise(spec);
  await reach(5);
  stop.abort();
  expect((await running).exit).toEqual({ kind: "stopped" });
  expect(existsSync(join(spec.cwd, "tidied"))).toBe(true);
  expect(pids()).toEqual([]);
});

test("a stranger in the same folder, and another step, are left alone", async () => {
  const { sleep, pids, reach } = sleepers();
  const spec = step(UNTIL_GO);
  const running = supervise(spec);
  const stop = new AbortController();
  const other = supervise(step(sleep, { cwd: spec.cwd, signal: stop.signal }));
  spawn("sleep", sleep.split(" ").slice(1), { cwd: spec.cwd, stdio: "ignore" });
  await reach(2);
  writeFileSync(join(spec.cwd, "go"), "");
  await running;
  expect(pids()).toHaveLength(2);
  stop.abort();
  await other;
  expect(pids()).toHaveLength(1);
});

test.each([false, true])("nothing survives a kill of the daemon (spareDescendants: %s)", async (spareDescendants) => {
  const [ours, strangers] = [sleepers(), sleepers()];
  const spec = step(`${scatter(ours.sleep)} wait`, { spareDescendants });
  const { daemon } = startDaemon({ spec });
  await ours.reach(4);
  spawn("sleep", strangers.sleep.split(" ").slice(1), { cwd: spec.cwd, stdio: "ignore" });
  daemon.kill("SIGKILL");
  await ours.reach(0);
  expect(strangers.pids()).toHaveLength(1);
});

test("the next start ends what is left when the reaper was killed too", async () => {
  const { sleep, pids, reach } = sleepers();
  const state = scratchFolder();
  const { daemon, result } = startDaemon({ state, spec: step(`(${inOwnSession(sleep)} &); env -i ${sleep}; true`) });
  await reach(2);
  process.kill(reaperOf(daemon), "SIGKILL");
  daemon.kill("SIGKILL");
  await result;
  await sweepStrays(scratchFolder());
  expect(pids()).toHaveLength(2);
  await sweepStrays(state);
  expect(pids()).toEqual([]);
});

test("what a deploy started goes on, and can print, after the daemon has gone", async () => {
  const server = `(for i in $(seq 1000); do [ -e go ] && break; sleep 0.02; done; echo a; echo b >&2; touch served) &`;
  const spec = step(`${server} echo deployed`, { spareDescendants: true });
  expect(await startDaemon({ spec }).result).toMatchObject({ exit: { code: 0 }, tail: "deployed\n" });
  writeFileSync(join(spec.cwd, "go"), "");
  await appears(join(spec.cwd, "served"));
});

test("the steps of a Nightmill that a gate runs belong to that gate", async () => {
  const { sleep, pids } = sleepers();
  const inner = step(`${inOwnSession(sleep)} &`, { spareDescendants: true });
  const { exit } = await supervise(step("", { argv: daemonArgv({ spec: inner }) }));
  expect(exit).toEqual({ kind: "exited", code: 0 });
  expect(pids()).toEqual([]);
});

test.skipIf(process.platform !== "linux")("a process that only its output gives away is found", async () => {
  const { sleep, pids, reach } = sleepers();
  const stray = `(env -i ${inOwnSession(`sh -c '> left; exec ${sleep}'`)} &); until [ -e left ]; do sleep 0.02; done`;
  await supervise(step(stray));
  expect(pids()).toEqual([]);
  const { daemon } = startDaemon({ spec: step(`${stray}; ${UNTIL_GO}`) });
  await reach(1);
  daemon.kill("SIGKILL");
  await reach(0);
});

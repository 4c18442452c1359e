import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { describeExit } from "../../../lanes/process/exit-status.ts";
import { supervise } from "../../../lanes/process/supervise.ts";
import { createSpec, startDaemon, waitForFile } from "./support.ts";

const PASSED = { kind: "exited", code: 0 };
const limits = { totalMs: 60_000, silenceMs: 600 };
const forAWhile = (command) => `for i in $(seq 15); do ${command}; sleep 0.1; done`;

test("stops a process that makes no progress", async () => {
  const spec = createSpec("echo begun; touch file; sleep 50", { limits });
  const { exit } = await supervise({ ...spec, progress: { folder: spec.cwd, cpu: true } });
  expect(describeExit(exit)).toBe("made no progress for 600ms");
});

test("output is progress, but does not lift the total limit", async () => {
  const spec = createSpec("while :; do echo x; sleep 0.05; done", { limits: { ...limits, totalMs: 1500 } });
  const { exit } = await supervise(spec);
  expect(describeExit(exit)).toBe("ran past its limit of 1.5s");
});

test("a change deep in the folder is progress", async () => {
  const spec = createSpec(`mkdir -p a/b; ${forAWhile("echo x >> a/b/file")}`, { limits });
  const [watched, unwatched] = await Promise.all([
    supervise({ ...spec, progress: { folder: spec.cwd } }),
    supervise(spec),
  ]);
  expect([watched.exit, unwatched.exit.kind]).toEqual([PASSED, "silent"]);
});

test("CPU use of a descendant is progress where that is asked for", async () => {
  const spec = createSpec("(while :; do :; done) & sleep 1.5", { limits });
  const [watched, unwatched] = await Promise.all([supervise({ ...spec, progress: { cpu: true } }), supervise(spec)]);
  expect([watched.exit, unwatched.exit.kind]).toEqual([PASSED, "silent"]);
});

test("neither limit expires while they are paused", async () => {
  const spec = createSpec("sleep 0.6", { limits: { totalMs: 100, silenceMs: 100 } });
  expect((await supervise({ ...spec, progress: { isPaused: () => true } })).exit).toEqual(PASSED);
});

test("time that the daemon spends suspended counts for neither limit", async () => {
  const command = "touch begun; until [ -e resumed ]; do sleep 0.02; done";
  const spec = createSpec(command, { limits: { totalMs: 1500, silenceMs: 1500 } });
  const { daemon, result } = startDaemon({ spec });
  await waitForFile(join(spec.cwd, "begun"));
  daemon.kill("SIGSTOP");
  await sleep(2000);
  daemon.kill("SIGCONT");
  await sleep(50);
  await supervise(createSpec("touch resumed", { cwd: spec.cwd }));
  expect((await result).exit).toEqual(PASSED);
});

test("no timer is left once nothing is supervised", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout", "clearTimeout"] });
  await supervise(createSpec("true", { limits }));
  const timers = vi.getTimerCount();
  vi.useRealTimers();
  expect(timers).toBe(0);
});

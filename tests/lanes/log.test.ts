// What lanes/ writes to the daemon's log, and what it must keep out of it.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { log, setLogger } from "../../common/log.ts";
import { readCheckout } from "../../lanes/git/checkout.ts";
import { Clone } from "../../lanes/git/clone.ts";
import { logGitFailure } from "../../lanes/git/git.ts";
import { Remote } from "../../lanes/git/remote.ts";
import { sweepStrays } from "../../lanes/process/strays.ts";
import { supervise } from "../../lanes/process/supervise.ts";
import { git, scratchFolder, writeFiles } from "../support/scratch.ts";
import { createAgentFixture } from "./agents/fixture.ts";
import { createRepository } from "./git/support.ts";
import { createSpec, trackSleepers } from "./process/support.ts";

/** Returns the entries logged during this test, and fails the test if any of them contains "SECRET". */
function captureLog() {
  const entries = [];
  const previous = log;
  setLogger(pino({ level: "debug" }, { write: (line) => entries.push(JSON.parse(line)) }));
  onTestFinished(() => {
    setLogger(previous);
    expect(JSON.stringify(entries)).not.toContain("SECRET");
  });
  return entries;
}

test("logs a process's start and exit, without its arguments, environment or output", async () => {
  const entries = captureLog();
  const spec = createSpec("echo SECRET $KEY; exit 3", { env: { KEY: "SECRET" } });
  await supervise(spec);
  await supervise({ ...spec, env: { KEY: "SECRET\0" } });
  const fields = { program: "/bin/sh", childPid: expect.any(Number), cwd: spec.cwd, logFile: spec.logFile };
  expect(entries).toMatchObject([
    { msg: "process started", ...fields },
    { msg: "process exited", ...fields, exit: { kind: "exited", code: 3 }, durationMs: expect.any(Number) },
    { msg: "process could not run", reason: expect.stringContaining("null bytes") },
  ]);
});

test("logs a watchdog stop, and the SIGKILL that it needed", async () => {
  const entries = captureLog();
  await supervise(createSpec("trap '' TERM; exec sleep 50", { limits: { totalMs: 60_000, silenceMs: 1000 } }));
  const [{ childPid }, ...rest] = entries;
  expect(rest).toMatchObject([
    { msg: "watchdog stopped a process", childPid, cause: "silent", limitMs: 1000 },
    { msg: "processes needed SIGKILL", childPid, pids: [childPid] },
    { msg: "process exited", childPid },
  ]);
});

test("logs the strays that it sweeps", async () => {
  const { sleep, pids, waitForCount } = trackSleepers();
  const marker = randomBytes(8).toString("hex");
  const state = scratchFolder();
  writeFiles(state, { "process-mark": marker });
  const env = { PATH: process.env.PATH, NIGHTMILL_STEPS: `${marker}.1;` };
  const stray = spawn("sleep", sleep.split(" ").slice(1), { env, stdio: "ignore" });
  await waitForCount(1);
  const entries = captureLog();
  await sweepStrays(state);
  expect(pids()).toEqual([]);
  expect(entries).toMatchObject([{ msg: "swept stray processes of the previous daemon", pids: [stray.pid] }]);
});

test("logs a failed git command and the restart of its process, without credentials", async () => {
  const { objects, first } = createRepository();
  const entries = captureLog();
  await objects.setRef("refs/kept", "1".repeat(40)).catch(() => {});
  await objects.setRef("refs/kept", first);
  await objects.close();
  await objects.setRef("refs/kept", first);
  logGitFailure({}, "unable to access https://me:x@SECRET@example.com/a.git?token=SECRET now");
  expect(entries).toMatchObject([
    { msg: "git command failed", command: "update-ref", code: 128 },
    { msg: "git plumbing process restarted", command: "update-ref" },
    { stderr: "unable to access https://example.com/a.git now" },
  ]);
});

test("logs fetches and pushes with their duration", async () => {
  const { folder, first } = createRepository();
  const clone = await Clone.open(join(scratchFolder(), "clone"), await readCheckout(folder));
  const remote = new Remote(clone, { url: folder, pushUrl: folder }, scratchFolder());
  const entries = captureLog();
  await remote.fetch(git(folder, "branch", "--show-current"));
  await remote.push(first, "copy", undefined);
  await remote.fetch("missing").catch(() => {});
  expect(entries.filter(({ msg }) => !msg.startsWith("process "))).toMatchObject([
    { msg: "fetched", commit: first, durationMs: expect.any(Number) },
    { msg: "pushed", branch: "copy", commit: first, durationMs: expect.any(Number) },
    { msg: "git command failed", command: "fetch", stderr: expect.stringContaining("missing") },
  ]);
});

test("logs the sandbox backend, a failed resume and the agent's outcome, without the prompt", async () => {
  const entries = captureLog();
  const { build } = await createAgentFixture({ command: "cat >&2; exit 127" });
  await build({ prompt: "SECRET", resume: { session: { id: "old" }, prompt: "SECRET" } });
  expect(entries.filter(({ msg }) => !msg.startsWith("process "))).toMatchObject([
    { msg: "sandbox opened", backend: expect.stringMatching(/^(bubblewrap|seatbelt|off)$/) },
    { msg: "resume failed, starting a new conversation", task: "greet", session: "old" },
    { msg: "agent run ended", agent: "it", role: "builder", task: "greet", outcome: "misconfigured" },
  ]);
  expect(entries.findLast(({ msg }) => msg === "process started").program).toBe("/bin/sh");
});

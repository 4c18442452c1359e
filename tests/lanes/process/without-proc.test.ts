// What the macOS route does without /proc, run with this machine's ps. Seatbelt itself cannot be run here.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doctor } from "../../ops/support/commands.ts";
import { linesFor, night } from "../../support/night.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { createSpec, inOwnSession, startDaemon, trackSleepers } from "./support.ts";

const AS_MACOS = { NODE_OPTIONS: `--import=${new URL("../../support/as-macos.mjs", import.meta.url).href}` };

/** Two `sleep` processes that have lost their parent: one is found by its marker, the other by its group. */
const orphans = (sleep) => `(${inOwnSession(sleep)} >/dev/null 2>&1 &); (env -i ${sleep} >/dev/null 2>&1 &)`;

test("a night lands, with a setup, a service and `nightmill check`, and leaves no process", async () => {
  const { sleep, pids } = trackSleepers();
  const site = night({
    backlog: linesFor("a"),
    builders: { a: `${orphans(sleep)}; echo a > a.txt; nightmill check` },
    config: { setup: "true", services: { idle: { run: sleep, ready: "true" } } },
    env: AS_MACOS,
  });
  const { code, about } = await doctor(site);
  expect([code, about("awake")]).toEqual([0, expect.stringMatching(/caffeinate|^ok/)]);
  await site.run();
  expect([site.landed(), site.calls(), pids()]).toEqual([["a"], ["a"], []]);
});

test("nothing survives a kill of the daemon", async () => {
  const { sleep, waitForCount } = trackSleepers();
  const { daemon } = startDaemon({ spec: createSpec(`${orphans(sleep)}; ${sleep}`) }, { ...process.env, ...AS_MACOS });
  await waitForCount(3);
  daemon.kill("SIGKILL");
  await waitForCount(0);
});

test("a builder reaches the daemon even if the temp folder's path is too long for a socket", async () => {
  const TMPDIR = join(scratchFolder(), "long".repeat(25));
  mkdirSync(TMPDIR);
  const site = night({ backlog: linesFor("a"), builders: { a: "echo a > a.txt; nightmill check" }, env: { TMPDIR } });
  await site.run();
  expect([site.landed(), site.calls()]).toEqual([["a"], ["a"]]);
});

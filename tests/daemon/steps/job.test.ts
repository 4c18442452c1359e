import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";

test("a `run:` line lands with no model, and one lane keeps landing while it runs", async () => {
  const site = night({
    backlog: linesFor(`long p:0\n  run: echo working; ${awaitMark("go")}; echo 42 > answer`, "a", "b"),
    config: { lanes: 1 },
  });
  const { ended } = await site.daemon("--until-idle");
  await eventually(() => site.landed().length === 2);
  expect((await site.tasks()).long).toMatchObject({
    state: "waiting",
    reason: expect.stringContaining("is running"),
  });
  expect((await site.cli("status")).stdout).toContain("last output");
  site.setMark("go");
  await ended;
  expect([site.landed(), site.calls(), site.onBranch("answer")]).toEqual([["a", "b", "long"], ["a", "b"], "42"]);
});

test("a builder hands off a script, frees its lane, and is resumed once with the result", async () => {
  const job = `${awaitMark("go")}; tr a-z A-Z < input > output; echo crunched; exit 3`;
  const builders = { a: `if [ -f output ]; then touch finished; else echo data > input; nightmill job "${job}"; fi` };
  const site = night({ backlog: linesFor("a", "b"), builders, config: { lanes: 1, limits: { attempts: 1 } } });
  const { ended } = await site.daemon("--until-idle");
  await eventually(() => site.landed().length === 1);
  site.setMark("go");
  await ended;
  expect([site.calls(), site.onBranch("output"), (await site.tasks()).a.attempts]).toEqual([
    ["a", "b", "a"],
    "DATA",
    1,
  ]);
  expect(site.prompts("a")[1]).toMatch(/exited with 3\n.*\ncrunched\n+Files made or changed \(1\): output/);
});

test("a script that fails, stalls or lands red is held, and not run again without a retry", async () => {
  const backlog = linesFor(
    "fails\n  run: echo >> $MARKS/runs; exit 2",
    "stalls\n  run: sleep 600",
    "red\n  run: echo >> $MARKS/runs; touch bad",
  );
  const site = night({ backlog, config: { gates: { test: "test ! -f bad" }, limits: { job_silence: "1s" } } });
  await site.run();
  expect(Object.values(await site.tasks()).map(({ state }) => state)).toEqual(["held", "held", "held"]);
  expect([site.mark("runs"), site.calls()]).toEqual(["\n\n", []]);
});

test.each([
  ["", "held", 1],
  ["#repeatable", "landed", 2],
])("a job cut short by a crash is reported, and with the tag '%s' ends %s", async (tag, state, runs) => {
  const site = night({ backlog: linesFor(`a ${tag}\n  run: echo >> $MARKS/runs; ${awaitMark("go")}; touch made`) });
  const daemon = await site.daemon();
  await eventually(() => site.hasMark("runs"));
  daemon.child.kill("SIGKILL");
  await daemon.ended;
  site.setMark("go");
  expect(await site.run()).toContain("cut short");
  expect([(await site.tasks()).a.state, site.mark("runs").length]).toEqual([state, runs]);
});

test("a task that is rewritten as a `run:` line runs once", async () => {
  const site = night({ backlog: linesFor("a"), builders: { a: "exit 1" }, config: { limits: { attempts: 1 } } });
  await site.run();
  site.setBacklog(linesFor("a\n  run: echo >> $MARKS/runs; touch made"));
  await site.cli("retry", "a");
  await site.run();
  expect([site.mark("runs"), site.landed()]).toEqual(["\n", ["a"]]);
});

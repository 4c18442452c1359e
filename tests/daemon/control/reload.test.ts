import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";

test("`reload` takes a good config, and keeps the last good one over a bad one", async () => {
  const site = night();
  await site.daemon();
  site.setConfig({ gates: { test: "touch $MARKS/new-gate" } });
  expect((await site.cli("reload")).code).toBe(0);
  writeFiles(site.checkout, { "nightmill.yaml": "gates: { test: 'false' }\nlanse: 3\n" });
  expect(await site.cli("reload")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/nightmill.yaml:2: .*"lanes"/),
  });
  site.setConfig({});
  await site.cli("add", "Do a id:a");
  await eventually(() => site.landed().length === 1);
  expect(site.hasMark("new-gate")).toBe(true);
});

test("a config that is half edited does not hide the running daemon", async () => {
  const site = night({ backlog: linesFor("a") });
  await site.daemon();
  await eventually(() => site.landed().length === 1);
  writeFiles(site.checkout, { "nightmill.yaml": "gates: [" });
  expect(await site.json("status")).toMatchObject({
    daemon: { running: true },
    alerts: [{ reason: expect.stringContaining("nightmill.yaml:1"), next: expect.stringContaining("reload") }],
  });
  await site.cli("stop");
  expect((await site.cli("status")).code).toBe(2);
});

test("work that is queued has its contract checked again after a reload", async () => {
  const gates = { test: awaitMark("go") };
  const site = night({ backlog: linesFor("a", "b"), config: { gates } });
  await site.daemon();
  await eventually(() => site.events("review.skipped").length === 2);
  site.setConfig({ gates, review: { zones: ["a.txt"] } });
  await site.cli("reload");
  site.setMark("go");
  await eventually(() => site.events("task.held").length > 0 && site.landed().length > 0);
  expect([site.landed(), site.calls().length]).toEqual([["b"], 2]);
});

test("a base run under the old gates does not count for the new ones", async () => {
  const builders = { a: awaitMark("never") };
  const site = night({
    backlog: linesFor("a"),
    builders,
    config: { lanes: 1, gates: { test: `touch $MARKS/gating; ${awaitMark("go")}` } },
  });
  await site.daemon();
  await eventually(() => site.hasMark("gating"));
  site.setConfig({ lanes: 1, gates: { lint: "false" } });
  await site.cli("reload");
  site.setMark("go");
  await eventually(() => site.events("base.red").length > 0);
  expect(site.events("base.green")).toEqual([]);
});

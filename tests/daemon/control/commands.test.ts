import { expect, onTestFinished, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { processesWith } from "../../support/processes.ts";
import { SLOW } from "../../support/scenarios.ts";

const HALVES = { a: "if [ -e $MARKS/halfway ]; then touch rest; else touch half $MARKS/halfway; sleep 600; fi" };

test("`start` runs one daemon in the background, and `stop` lets what is running land", async () => {
  const site = night({ backlog: linesFor("a", "b"), builders: SLOW, config: { lanes: 1 } });
  expect((await site.cli("start")).code).toBe(0);
  const { pid } = (await site.json("status")).daemon;
  onTestFinished(() => processesWith(site.checkout).length > 0 && process.kill(pid));
  for (const command of ["start", "run"])
    expect(await site.cli(command)).toMatchObject({ code: 1, stderr: expect.stringContaining(`pid ${pid}`) });
  await eventually(() => site.calls().length === 1);
  const stop = site.spawn("stop");
  await eventually(() => stop.seen.stdout);
  site.setMark("go");
  await stop.ended;
  expect([site.landed(), site.calls(), (await site.json("status")).daemon.running]).toEqual([["a"], ["a"], false]);
});

test("`stop --now` and `cancel` end a builder and keep its work", async () => {
  const site = night({ backlog: linesFor("a", "b"), builders: SLOW });
  const { ended } = await site.daemon();
  await eventually(() => site.calls().length === 2);
  await site.cli("cancel", "a");
  await eventually(() => site.events("work.kept").length === 1);
  await site.cli("stop", "--now");
  expect((await ended).code).toBe(0);
  expect(await site.tasks()).toMatchObject({
    a: { state: "cancelled", next: "nightmill retry a" },
    b: { state: "ready", attempts: 0 },
  });
  for (const id of ["a", "b"]) expect((await site.cli("show", id, "--diff")).stdout).toContain(`b/${id}`);
  site.setMark("go");
  await site.run();
  expect(site.landed()).toEqual(["b"]);
});

test("a retry of finished work that was cancelled calls no builder", async () => {
  const site = night({ backlog: linesFor("a"), config: { gates: { test: awaitMark("go") } } });
  await site.daemon();
  await eventually(() => site.events("review.skipped").length === 1);
  await site.cli("cancel", "a");
  site.setMark("go");
  await site.cli("retry", "a");
  await eventually(() => site.landed().length === 1);
  expect(site.calls()).toEqual(["a"]);
});

test("a pause outlasts a restart, until `resume`", async () => {
  const site = night({ backlog: linesFor("a") });
  await site.cli("pause");
  expect(await site.run()).toContain("paused");
  await site.daemon();
  expect(site.calls()).toEqual([]);
  await site.cli("resume");
  await eventually(() => site.landed().length === 1);
});

test("`run --until` ends at its time, and `--dry-run` runs nothing", async () => {
  const site = night({ backlog: linesFor("a"), env: { TZ: "UTC" } });
  expect((await site.cli("run", "--dry-run")).stdout).toContain("starts in lane 1 with scripted");
  expect([site.calls(), (await site.cli("run", "--until", "7pm")).code]).toEqual([[], 2]);
  const { code, stdout } = await site.cli("run", "--until", new Date(Date.now() + 8000).toISOString().slice(11, 19));
  expect([code, site.landed()]).toEqual([0, ["a"]]);
  expect(stdout).toContain("its time was up");
});

test("`logs -f` follows a builder to the end, and a misspelt id gets a suggestion", async () => {
  const site = night({
    backlog: linesFor("coupons"),
    builders: { coupons: `echo early; ${awaitMark("go")}; echo late >&2; touch a` },
  });
  await site.daemon();
  const logs = site.spawn("logs", "coup", "-f");
  await eventually(() => logs.seen.stdout.includes("early"));
  site.setMark("go");
  expect((await logs.ended).stdout).toMatch(/attempt 1, scripted\nearly\nlate\n── test/);
  expect(await site.cli("show", "cupons")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "coupons"'),
  });
});

test("`start` says what will keep the daemon from working", async () => {
  const site = night({ backlog: linesFor("a"), config: { schedule: { start: "0 0 29 2 *", stop: "* * * * *" } } });
  await site.cli("pause");
  const { stdout } = await site.cli("start");
  await site.cli("stop");
  expect(stdout).toMatch(/paused.*nightmill resume\n.*outside the scheduled hours/);
});

test.each([
  ["a kill", [], ["half", "rest"]],
  ["no kill", ["--fresh"], ["rest"]],
])("after %s, cancel and retry %s land %s", async (kill, flags, files) => {
  const site = night({ backlog: linesFor("a"), builders: HALVES });
  const daemon = await site.daemon();
  await eventually(() => site.hasMark("halfway"));
  if (kill === "a kill") daemon.child.kill("SIGKILL");
  await site.cli("cancel", "a");
  await site.cli("retry", "a", ...flags);
  if (kill === "a kill") await site.run();
  await eventually(() => site.landed().length > 0);
  expect(site.filesOnBranch().filter((path) => !path.includes("."))).toEqual(files);
});

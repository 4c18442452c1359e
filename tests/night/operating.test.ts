import { expect, onTestFinished, test } from "vitest";
import { cronFiring, windowAt } from "../../daemon/schedule/cron.ts";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { processesWith } from "../support/processes.ts";
import { writeFiles } from "../support/scratch.ts";

const SLOW = { "*": `touch "$NIGHTMILL_TASK"; ${awaitMark("go")}` };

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

test("`run --until` ends at its time, and `--dry-run` runs nothing", async () => {
  const site = night({ backlog: linesFor("a"), env: { TZ: "UTC" } });
  expect((await site.cli("run", "--dry-run")).stdout).toContain("starts in lane 1 with scripted");
  expect([site.calls(), (await site.cli("run", "--until", "7pm")).code]).toEqual([[], 2]);
  const { code, stdout } = await site.cli("run", "--until", new Date(Date.now() + 8000).toISOString().slice(11, 19));
  expect([code, site.landed()]).toEqual([0, ["a"]]);
  expect(stdout).toContain("its time was up");
});

test("work waits for the scheduled hours, and begins when the daemon is started inside them", async () => {
  const inHours = (hours) => `0 ${new Date(Date.now() + hours * 3_600_000).getUTCHours()} * * *`;
  const site = night({
    backlog: linesFor("a"),
    env: { TZ: "UTC" },
    config: { schedule: { start: inHours(3), stop: inHours(6) } },
  });
  expect(await site.run()).toContain("Outside the scheduled hours");
  expect(site.calls()).toEqual([]);
  site.setConfig({ schedule: { start: inHours(-3), stop: inHours(6) } });
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

test("the hours hold across daylight saving, and on days off", () => {
  const zone = process.env.TZ;
  process.env.TZ = "Europe/Berlin";
  onTestFinished(() => (zone ? Object.assign(process.env, { TZ: zone }) : delete process.env.TZ) && undefined);
  const at = Date.parse;
  const nightly = { start: "0 22 * * *", stop: "0 7 * * *" };
  expect(windowAt(nightly, at("2027-03-27T23:00+01:00"))).toEqual({
    isOpen: true,
    changesAt: at("2027-03-28T07:00+02:00"),
  });
  expect(windowAt(nightly, at("2027-10-31T02:30+01:00"))).toEqual({
    isOpen: true,
    changesAt: at("2027-10-31T07:00+01:00"),
  });
  // 02:30 does not exist on the first of these nights, and comes twice on the second.
  expect(cronFiring("30 2 * * *", at("2027-03-28T01:00+01:00"), 1)).toBe(at("2027-03-28T03:30+02:00"));
  expect(cronFiring("30 2 * * *", at("2027-10-31T02:45+02:00"), 1)).toBe(at("2027-11-01T02:30+01:00"));
  const weekdays = { ...nightly, start: "0 22 * * 1-5" };
  expect(windowAt(weekdays, at("2027-01-02T23:00+01:00"))).toEqual({
    isOpen: false,
    changesAt: at("2027-01-04T22:00+01:00"),
  });
});

test("the machine is kept awake while there is work, and no longer", async () => {
  const site = night({ backlog: linesFor("a"), builders: SLOW });
  for (const name of ["systemd-inhibit", "caffeinate"])
    site.setMark(`bin/${name}`, "#!/bin/sh\nwhile :; do sleep 1; done\n");
  site.env.PATH = `${site.marks}/bin:${site.env.PATH}`;
  const inhibitors = () => processesWith(`sh ${site.marks}/bin/`).length;
  await site.daemon();
  await eventually(() => inhibitors() > 0);
  site.setMark("go");
  await eventually(() => inhibitors() === 0);
  expect(site.landed()).toEqual(["a"]);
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

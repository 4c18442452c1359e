import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";
import { smallNight } from "../../support/small-night.ts";
import { at, HOUR, MINUTE, quickTask, writtenLedger } from "../../support/written-ledger.ts";

const NIGHT = ["--since", "2024-03-04T22:00", "--until", "2024-03-05T07:00"];

test("the report's figures are those calculated from the events", async () => {
  const site = smallNight();
  const report = await site.json("report", ...NIGHT);
  expect(report.needsYou.map(({ kind, next }) => [kind, next])).toEqual([
    ["alert", "Once it is fixed: nightmill resume, or nightmill deploy"],
    ["held", "nightmill retry c"],
    ["proposal", "nightmill approve idea"],
  ]);
  expect(report.landed).toMatchObject([
    {
      task: "a",
      model: "small",
      attempts: 1,
      size: { added: 30, removed: 2 },
      reviewer: null,
      deployed: true,
      reverted: "by hand",
    },
    { task: "b", model: "large", attempts: 3, reviewer: "critic", sameVendor: true, deployed: true, worthIt: true },
    { task: "d", deployed: false, rolledBack: true, worthIt: false },
  ]);
  expect(report.waiting).toMatchObject([{ id: "e", reason: "It waits for c, which is held" }]);
  // Builders: 1 + 1 + 1 + 4 + 2 at list price, and one unknown. Reviews: four at 0.25, and a shadow at 2.
  expect(report.spend.total).toEqual({ calls: 11, usd: 3, listUsd: 9, unpriced: 1, estimated: 0 });
  expect(report.spend.byModel[0]).toEqual({
    model: "small",
    pool: "acme",
    calls: 4,
    tokens: 1000,
    usd: null,
    listUsd: 5,
    unpriced: 0,
    estimated: 0,
  });
  expect(report.pools.find(({ name }) => name === "acme")).toMatchObject({
    listUsd: 9,
    windows: [{ used: 0.5 }],
    laneTimeLostMs: 4 * HOUR,
  });
  // Of 8 lane hours: 10 + 20 + 10 + 20 + 20 + 30 minutes of building, and both lanes for 2 hours without quota.
  expect(report.laneTime).toMatchObject({
    building: 110 * MINUTE,
    idle: { quota: 240 * MINUTE, "no work": 130 * MINUTE },
  });
  // Gates 40 + 60 + 80 s, review 0 + 180 + 0 s, queue 20 + 60 + 100 s.
  expect(report.landingTime).toEqual({
    ...{ landings: 3, medianMs: 180_000, p90Ms: 276_000, longestMs: 300_000 },
    ...{ gatesMs: 60_000, reviewMs: 60_000, queueMs: 60_000, cachedShare: 1 / 3 },
  });

  expect((await site.cli("report", ...NIGHT)).stdout.replace(/resets [^;]+/, "resets …")).toMatchInlineSnapshot(`
    "checkout, Mon Mar 04 2024 22:00 to Tue Mar 05 2024 07:00
    3 need you · 3 landed · 1 unproven · 1 waiting · $3.00 + $9.00 at list price + 1 run of unknown cost

    Needs you
      Deploys have stopped: It broke
        → Once it is fixed: nightmill resume, or nightmill deploy
      Do c: Red
        → nightmill retry c
      Proposed: Do idea
        → nightmill approve idea

    Landed
      Do a  a000000  +30 -2        small  try 1  unproven  no review                     deployed, reverted by hand
      Do b  b000000  +50 -2 tests  large  try 3  reviewed  review: critic (same vendor)  deployed
      Do d  d000000  +5 -2 docs    small  try 1            no review                     rolled back

    Gates
      test is flaky: it both failed and passed on the same tree

    Waiting
      Do e  It waits for c, which is held → nightmill show c

    Spend
      small      on acme   4 runs  1k tokens  $5.00 at list price
      large      on acme   1 run              $4.00 at list price
      reference  on other  1 run              $2.00
      critic     on other  3 runs             $0.75
      lax        on other  1 run              $0.25
      own                  1 run              cost unknown
      Pool acme: $9.00 at list price; week 50% used, resets …; 4h of lane time lost
      Pool other: $3.00
      Builders: 6 runs for 3 landings, 2.00 per landing (first run 3; red gate 2; tasks that have not landed 1)

    Time
      Lanes    building 1h 50m (23%); idle: quota 4h (50%), no work 2h 10m (27%)
      Landing  median 3m; on average gates 1m, review 1m, queue 1m
    "
  `);
});

test("a long night fits a screen, and keeps the landings that need attention", async () => {
  const site = writtenLedger();
  const tasks = Array.from({ length: 60 }, (_, n) => quickTask(`t${n}`, at(4, "22:00") + n * 2 * MINUTE));
  site.write([...tasks.flat(), [at(5, "06:00"), { kind: "task.reverted", task: "t0", commit: "2", byHand: true }]]);
  site.setBacklog(linesFor(...Array.from({ length: 30 }, (_, n) => `later${n}`)));
  const { stdout } = await site.cli("report");
  expect(stdout.split("\n").length).toBeLessThan(32);
  expect(stdout).toMatch(/Do t0 .*reverted by hand/);
  expect(stdout).toContain("And 45 more: nightmill report --all");
  expect((await site.cli("report", "--all")).stdout.match(/Do t\d+/g)).toHaveLength(60);
});

test("before the first night, report and stats say so, and two formats at once are refused", async () => {
  const site = night();
  expect((await site.cli("report")).stdout).toContain("No night has run here yet");
  expect((await site.cli("stats")).stdout).toContain("0 landings");
  expect(await site.cli("stats", "--csv", "--json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Give one"),
  });
});

test("after a real night: a line that is open again, a problem line, and a rating", async () => {
  const site = night({ backlog: linesFor("a", "b") });
  await site.run();
  site.setBacklog(`${linesFor("a")}- [x] Do b id:b\n${linesFor("c after:nothing")}`);
  const { stdout } = await site.cli("report");
  expect(stdout).toMatch(/Do a .*its line is open again/);
  expect(stdout).toMatch(/"after:nothing" names no task.*\n.*Edit BACKLOG.md:3/);
  expect((await site.cli("rate", "b", "yes")).code).toBe(0);
  expect((await site.cli("rate", "a", "maybe")).code).toBe(2);
  expect((await site.cli("rate")).code).toBe(2);
  expect((await site.json("stats")).substance).toMatchObject([{ landings: 2, worthIt: { count: 1, of: 1 } }]);
});

test("a question that awaits its verdict needs you, and shows what the verdict rests on", async () => {
  const site = writtenLedger({ config: { sandbox: {}, research: { data: ["data"] } } });
  writeFiles(site.checkout, { "RESEARCH.md": "- [ ] Does the banner sell? id:banner\n" });
  const rule = {
    hypothesis: "It sells more",
    metric: "orders",
    direction: "increase",
    smallest_effect: 2,
    alpha: 0.05,
    power: 0.8,
    checks: {},
  };
  const measurement = { estimate: 0.5, se: 0.25, n: 400, checks: {} };
  const run = (number) => ({
    number,
    task: "banner.measure-1",
    command: "measure",
    commit: "1",
    startedAt: 1,
    outcome: "passed",
    measurement,
  });
  const result = { class: "KILL", explanation: "Too small", interval: { low: 0.01, high: 0.99, level: 0.95 } };
  const events = [
    { kind: "research.registered", rule, hash: "abc", commit: "1" },
    ...[1, 2].map((number) => ({ kind: "research.run", run: run(number) })),
    { kind: "research.classified", round: 1, run: 2, result },
  ];
  site.write([[at(4, "22:00"), ...events.map((event) => ({ ...event, question: "banner" }))]]);
  const { stdout } = await site.cli("report");
  expect(stdout).toMatch(
    /Needs you\n {2}Does the banner sell\?.* KILL, awaits your verdict\n.*nightmill verdict banner confirm/,
  );
  for (const fact of [
    /Hypothesis +It sells more/,
    /increase of at least 2/,
    /Data read +2 times/,
    /estimate 0.5.*0.01.*0.99/,
  ])
    expect(stdout).toMatch(fact);
});

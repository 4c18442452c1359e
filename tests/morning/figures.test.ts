import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { computeRate } from "../../ledger/queries/rate.ts";
import { linesFor } from "../support/night.ts";
import {
  at,
  build,
  contract,
  failed,
  gateRun,
  HOUR,
  idle,
  landed,
  MINUTE,
  quickTask,
  reviewCall,
  SECOND,
  started,
  stopped,
  verdict,
  writtenLedger,
} from "./written-ledger.ts";

const NIGHT = ["--since", "2024-03-04T22:00", "--until", "2024-03-05T07:00"];
const listPrice = (costUsd) => ({ costUsd, metered: false });

/**
 * Two lanes from 22:00 to 02:00. `a` lands at once; `b` fails twice, escalates, and passes its second review; `c` is
 * built at an unknown cost and held; `d` lands after the wait for quota, and its deploy is rolled back.
 */
function smallNight() {
  const site = writtenLedger({
    backlog: linesFor("c", "e after:c", "idea #proposed"),
    config: { deploy: { run: "true" } },
  });
  const [eve, morn] = [(time) => at(4, time), (time) => at(5, time)];
  const windows = [{ name: "week", weekly: true, used: 0.5, resetsAt: Date.now() + HOUR }];
  const deploy = (upTo, outcome, more) => [
    { kind: "deploy.started", commit: "1", tasks: [], upTo, log: "x" },
    { kind: "deploy.finished", commit: "1", tasks: [], outcome, log: "x", ...more },
  ];
  site.write([
    [eve("22:00"), started(), { kind: "task.landed", task: "old", title: "From before", commit: "f", found: true }],
    ...build("a", eve("22:00"), eve("22:10"), {
      ...listPrice(1),
      inputTokens: 100,
      cachedTokens: 800,
      outputTokens: 100,
    }),
    [eve("22:10"), contract("a", 30), { kind: "review.skipped", task: "a", reason: "" }],
    [eve("22:11"), gateRun("test", "passed", 40 * SECOND), landed("a", MINUTE, { gateMs: 40 * SECOND })],

    ...build("b", eve("22:00"), eve("22:20"), { lane: 2, ...listPrice(1) }),
    [eve("22:20"), gateRun("test", "failed", SECOND), failed("b")],
    [eve("22:20:30"), { kind: "lesson.written", task: "a", topic: "test", text: "Run the tests" }],
    ...build("b", eve("22:21"), eve("22:31"), { lane: 2, attempt: 2, ...listPrice(1) }),
    [eve("22:32"), reviewCall("b", "finder", "lax", { answered: false }), reviewCall("b", "finder", "critic")],
    [
      eve("22:33"),
      reviewCall("b", "skeptic", "critic", { overturned: 1 }),
      verdict("b", "critic", "blocked", 100 * SECOND),
      failed("b", "review"),
    ],
    ...build("b", eve("22:35"), eve("22:55"), { lane: 2, attempt: 3, model: "large", tier: "T2", ...listPrice(4) }),
    [eve("22:55"), contract("b", 50, "tests")],
    [eve("22:56"), gateRun("test", "passed", MINUTE), { kind: "review.wanted", task: "b" }],
    [
      eve("22:59"),
      reviewCall("b", "finder", "critic"),
      verdict("b", "critic", "approved", 3 * MINUTE, { sameVendor: true }),
    ],
    [
      eve("23:00"),
      { kind: "gate.reused", gate: "test", commit: "1", purpose: "landing", tasks: ["b"] },
      landed("b", 5 * MINUTE, { cached: true }),
    ],
    [eve("23:01"), reviewCall("b", "finder", "reference", { shadow: true, costUsd: 2 })],
    [
      eve("23:02"),
      { kind: "review.shadowed", task: "b", agent: "reference", reviewer: "critic", agreed: false, blockers: 1 },
    ],

    ...build("c", eve("22:30"), eve("22:50"), { model: "own", pool: "own", lineTier: "T2" }),
    [
      eve("22:51"),
      failed("c"),
      { kind: "gate.flaky", gate: "test", commit: "1" },
      { kind: "task.held", task: "c", cause: "attempts", reason: "Red" },
    ],

    [eve("23:00"), idle("quota", "acme")],
    [morn("01:00"), idle("no work")],
    ...build("d", morn("01:00"), morn("01:30"), { ...listPrice(2), quota: { windows, overage: false } }),
    [morn("01:30"), contract("d", 5, "docs")],
    [morn("01:33"), gateRun("test", "passed", 80 * SECOND), landed("d", 3 * MINUTE, { gateMs: 80 * SECOND })],
  ]);
  const upTo = site.events("task.landed").find(({ task }) => task === "b").seq;
  site.write([
    [morn("01:35"), ...deploy(upTo, "deployed")],
    [
      morn("01:40"),
      ...deploy(upTo + 100, "failed", { tasks: ["d"], reason: "It broke", rollback: { commit: "1", passed: true } }),
    ],
    [morn("01:50"), { kind: "task.reverted", task: "a", commit: "2", byHand: true }],
    [morn("02:00"), stopped],
    [
      morn("06:30"),
      { kind: "task.rated", task: "b", worthIt: true },
      { kind: "task.rated", task: "d", worthIt: false },
    ],
  ]);
  return site;
}

test("the report's figures are those worked out by hand", async () => {
  const site = smallNight();
  const report = await site.json("report", ...NIGHT);
  expect(report.needsYou.map(({ kind, next }) => [kind, next])).toEqual([
    ["alert", "Once it is mended: nightmill resume, or nightmill deploy"],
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
  expect(report.spend.total).toEqual({ calls: 11, usd: 3, listUsd: 9, unpriced: 1 });
  expect(report.spend.byModel[0]).toEqual({
    model: "small",
    pool: "acme",
    calls: 4,
    tokens: 1000,
    usd: null,
    listUsd: 5,
    unpriced: 0,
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
    3 need you · 3 landed · 1 waiting · $3.00 + $9.00 at list price + 1 call of unknown cost

    Needs you
      Deploys have stopped: It broke
        → Once it is mended: nightmill resume, or nightmill deploy
      Do c: Red
        → nightmill retry c
      Proposed: Do idea
        → nightmill approve idea

    Landed
      Do a  a000000  +30 -2        small  try 1  no review                     deployed, reverted by hand
      Do b  b000000  +50 -2 tests  large  try 3  review: critic (same vendor)  deployed
      Do d  d000000  +5 -2 docs    small  try 1  no review                     rolled back

    Waiting
      Do e  It waits for c, which is held → nightmill show c

    Spend
      small      on acme   4 calls  1k tokens  $5.00 at list price
      large      on acme   1 call              $4.00 at list price
      reference  on other  1 call              $2.00
      critic     on other  3 calls             $0.75
      lax        on other  1 call              $0.25
      own                  1 call              cost unknown
      Pool acme: $9.00 at list price; week 50% used, resets …; 4h of lane time lost
      Pool other: $3.00

    Time
      Lanes    building 1h 50m (23%); idle: quota 4h (50%), no work 2h 10m (27%)
      Landing  median 3m; on average gates 1m, review 1m, queue 1m
    "
  `);
});

test("the statistics are those worked out by hand", async () => {
  const site = smallNight();
  const period = ["--since", "all", "--until", "2024-03-06T12:00"];
  const stats = await site.json("stats", ...period);
  expect(stats.days).toEqual([
    { day: "2024-03-04", landings: 2, tasks: 2, code: 1, tests: 1, docs: 0, partial: true },
    { day: "2024-03-05", landings: 1, tasks: 1, code: 0, tests: 0, docs: 1, partial: false },
    { day: "2024-03-06", landings: 0, tasks: 0, code: 0, tests: 0, docs: 0, partial: true },
  ]);
  expect(stats.builders).toMatchObject([
    // `b` counts for the model that had the first try, with its reviews and without the shadow: (9 + 1) / 3.
    {
      tier: "T1",
      model: "small",
      tasks: 3,
      landed: 3,
      escalated: 1,
      firstTry: { count: 2, of: 3, tooFew: true },
      usdPerLanded: 10 / 3,
    },
    { tier: "T2", model: "own", tasks: 1, landed: 0, firstTry: { count: 0, of: 1 }, usdPerLanded: null },
  ]);
  expect(stats.gates).toEqual([
    { gate: "test", runs: 4, failed: 1, flaky: 1, reused: 1, medianMs: 60_000, p90Ms: 76_000, totalMs: 181_000 },
  ]);
  expect(stats.reviewers).toMatchObject([
    {
      reviewer: "critic",
      reviews: 2,
      approved: 1,
      silent: 1,
      rejected: { share: 0.5 },
      errors: 0,
      medianMs: 140_000,
      cost: { usd: 0.75 },
    },
    { reviewer: "lax", reviews: 0, errors: 1, cost: { usd: 0.25 } },
  ]);
  expect(stats.stages.map(({ stage, errors, overturned, cost }) => [stage, errors, overturned, cost.usd])).toEqual([
    ["finder", 1, 0, 0.75],
    ["skeptic", 0, 1, 0.25],
    ["shadow", 0, 0, 2],
  ]);
  expect(stats.shadows).toMatchObject([
    { reviewer: "critic", reference: "reference", agreed: { count: 0, of: 1 }, missed: 1 },
  ]);
  expect(
    stats.rot.groups.map(({ group, reverted, byHand, rolledBack }) => [
      group,
      reverted.count,
      reverted.of,
      byHand,
      rolledBack,
    ]),
  ).toEqual([
    ["all", 1, 3, 1, 1],
    ["T1", 1, 3, 1, 1],
    ["large", 0, 1, 0, 0],
    ["small", 1, 2, 1, 1],
    ["not reviewed", 1, 2, 1, 1],
    ["reviewed", 0, 1, 0, 0],
  ]);
  expect(stats.substance.map(({ substance, lines, worthIt }) => [substance, lines, worthIt.share])).toEqual([
    ["code", 32, null],
    ["docs", 7, 0],
    ["tests", 52, 1],
  ]);
  expect(stats.lessons).toMatchObject([{ topic: "test", before: 1, since: 1, lastFailureAt: at(4, "22:51") }]);

  const { stdout } = await site.cli("stats", ...period);
  for (const words of [
    "partial day",
    "67%*",
    "too few to say",
    "came back 1 time",
    "test is flaky",
    "$0.33 + $3.00 at list price",
  ])
    expect(stdout).toContain(words);
});

test("the views answer from plain SQL", () => {
  const database = new Sqlite(smallNight().paths.ledger, { readonly: true });
  const rows = (sql) => database.prepare(sql).raw().all();
  expect(rows("SELECT time, title, usd, list_usd FROM landings WHERE task = 'b'")).toEqual([
    ["2024-03-04 23:00:00", "Do b", 1, 6],
  ]);
  const counts = ["landings", "model_calls", "gate_runs", "reviews", "failures", "deploys"].map(
    (view) => rows(`SELECT * FROM ${view}`).length,
  );
  expect(counts).toEqual([3, 11, 4, 2, 3, 2]);
  database.close();
});

test("a task that is reverted and redone is two landings of one task, each with its own cost", async () => {
  const site = writtenLedger();
  site.write([
    ...quickTask("a", at(4, "20:00"), { costUsd: 1 }),
    [at(4, "21:00"), { kind: "task.reverted", task: "a", commit: "2", byHand: false }],
    ...quickTask("a", at(4, "22:00"), { costUsd: 3 }),
  ]);
  const stats = await site.json("stats", "--since", "all", "--until", "2024-03-04T23:00");
  expect(stats.days).toMatchObject([{ landings: 2, tasks: 1 }]);
  expect(stats.builders).toMatchObject([{ landed: 2, usdPerLanded: 2 }]);
  expect((await site.json("report")).landed.map(({ reverted }) => reverted)).toEqual(["by nightmill", null]);
});

test("a tier on the wrong model gets a suggestion, and a small sample none", async () => {
  const site = writtenLedger();
  const tasks = (count, name, from, failing, options) =>
    Array.from({ length: count }, (_, number) => {
      const [task, start] = [`${name}${number}`, from + number * 5 * MINUTE];
      const first =
        number < failing ? [...build(task, start, start + MINUTE, options), [start + MINUTE, failed(task)]] : [];
      return [...first, ...quickTask(task, start + 2 * MINUTE, options)];
    }).flat();
  site.write([
    ...tasks(30, "a", at(1, "00:00"), 21, { costUsd: 1 }),
    ...tasks(20, "b", at(2, "00:00"), 0, { lineTier: "T2", model: "medium", costUsd: 1 }),
    ...tasks(20, "c", at(3, "00:00"), 0, { lineTier: "T2", model: "large", costUsd: 3 }),
    ...tasks(19, "d", at(4, "00:00"), 19, { lineTier: "T3", model: "large", costUsd: 3 }),
  ]);
  expect((await site.json("stats", "--since", "all")).suggestions).toEqual([
    "small lands 30% of 30 T1 tasks at the first try. Put a stronger model first in tiers.T1.",
    "large lands 100% of 20 T2 tasks at the first try; medium lands 100%, for $1.00 a landing against $3.00. Put medium first in tiers.T2.",
  ]);
});

test("intervals are Wilson's", () => {
  // For none of n, the upper end is z² / (n + z²); for 81 of 263, (82.921 ± 14.799) / 266.841.
  expect(computeRate(0, 20)).toMatchObject({ low: 0, high: expect.closeTo(3.8415 / 23.8415, 4), tooFew: false });
  expect(computeRate(81, 263)).toMatchObject({ low: expect.closeTo(0.2553, 4), high: expect.closeTo(0.3662, 4) });
});

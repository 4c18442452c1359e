import { expect, test } from "vitest";
import { smallNight } from "../../support/small-night.ts";
import { at, build, failed, MINUTE, quickTask, writtenLedger } from "../../support/written-ledger.ts";

test("the statistics are those calculated from the events", async () => {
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
      const task = `${name}${number}`;
      const start = from + number * 5 * MINUTE;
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

import { expect, test } from "vitest";
import { queryLaneTime } from "../../../ledger/queries/lane-time.ts";
import { queryTimeline } from "../../../ledger/queries/timeline.ts";
import { at, build, HOUR, idle, queryEntries, started } from "../../support/written-ledger.ts";

test("lane time starts from the lanes' earlier state, and ends at a killed daemon's last event", async () => {
  const entries = [
    [at(1, "09:00"), started(1)],
    [at(2, "09:00"), { kind: "config.reloaded", lanes: 3 }, idle("dependencies")],
    ...build("a", at(4, "21:00"), at(4, "23:00"), { lane: 3 }),
    [at(5, "08:00"), { kind: "factory.paused" }],
  ];
  expect(await queryEntries(entries, (ledger) => queryLaneTime(ledger, at(4, "22:00"), at(5, "09:00"), false))).toEqual(
    {
      building: HOUR,
      idle: { dependencies: 2 * HOUR },
      lostByPool: {},
    },
  );
});

test("a planner's lane is busy, also if it started before the period", async () => {
  const entries = [
    [at(4, "20:00"), started(1), { kind: "split.started", task: "a", title: "Big", agent: "opus", lane: 1 }],
    [at(4, "22:00"), { kind: "split.finished", task: "a", steps: [] }],
  ];
  const period = { from: at(4, "21:00"), to: at(4, "23:00") };
  const [time, { stretches }] = await queryEntries(entries, (ledger) => [
    queryLaneTime(ledger, period.from, period.to, true),
    queryTimeline(ledger, period, true),
  ]);
  expect(time).toMatchObject({ building: HOUR, idle: { "no work": HOUR } });
  expect(stretches).toMatchObject([{ task: "a", outcome: "passed" }, { outcome: "idle" }]);
});

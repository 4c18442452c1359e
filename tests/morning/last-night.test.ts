import { expect, test } from "vitest";
import { queryLaneTime } from "../../ledger/queries/lane-time.ts";
import { findLastNight } from "../../ledger/queries/period.ts";
import { readLedger } from "../../ledger/reader.ts";
import { periodOf } from "../../ops/morning/period.ts";
import { at, build, HOUR, idle, MINUTE, quickTask, started, stopped, writtenLedger } from "./written-ledger.ts";

function reading(entries, read) {
  const site = writtenLedger();
  site.write(entries);
  return readLedger(site.paths.ledger, read);
}
const startOfNight = (entries, now) => reading(entries, (ledger) => findLastNight(ledger, now).from);

test("restarts, a long wait for quota and a retry after lunch are one night", async () => {
  const entries = [
    ...quickTask("before", at(4, "06:00")),
    [at(4, "22:00"), started()],
    ...quickTask("a", at(4, "22:05")),
    [at(4, "23:00"), stopped],
    [at(4, "23:30"), started()],
    ...quickTask("b", at(5, "06:00")),
    ...quickTask("c", at(5, "14:00")),
  ];
  expect(await startOfNight(entries, at(5, "15:00"))).toBe(at(4, "22:00"));
  // It is still the last night when nothing has run for days.
  expect(await startOfNight(entries, at(9, "09:00"))).toBe(at(4, "22:00"));
});

test("a daemon that runs for weeks has a night each evening", async () => {
  const nights = [1, 2, 3, 4].flatMap((day) => quickTask(`t${day}`, at(day, "22:00")));
  expect(await startOfNight([[at(1, "09:00"), started()], ...nights], at(5, "07:00"))).toBe(at(4, "22:00"));
});

test("work that runs into the evening belongs to the night, from noon at the earliest", async () => {
  const every = (from, count) =>
    Array.from({ length: count }, (_, n) => quickTask(`t${from}-${n}`, from + n * 30 * MINUTE)).flat();
  expect(await startOfNight([...quickTask("x", at(4, "14:00")), ...every(at(4, "16:30"), 6)], at(5, "07:00"))).toBe(
    at(4, "16:30"),
  );
  expect(await startOfNight(every(at(4, "08:00"), 30), at(5, "07:00"))).toBe(at(4, "12:00"));
});

test("lane time starts from how the lanes stood, and a killed run ends at its last sign of life", async () => {
  const entries = [
    [at(1, "09:00"), started(1)],
    [at(2, "09:00"), { kind: "config.reloaded", lanes: 3 }, idle("dependencies")],
    ...build("a", at(4, "21:00"), at(4, "23:00"), { lane: 3 }),
    [at(5, "08:00"), { kind: "factory.paused" }],
  ];
  expect(await reading(entries, (ledger) => queryLaneTime(ledger, at(4, "22:00"), at(5, "09:00"), false))).toEqual({
    building: HOUR,
    idle: { dependencies: 2 * HOUR },
    lostByPool: {},
  });
});

test("--since takes a time ago, a time of day or a date, and refuses the rest", () => {
  const from = (since) => periodOf({ since }, at(5, "07:00"), () => 1).from;
  expect(["9h", "22:00", "6:30", "2024-03-01", "2024-03-01T10:15", "all", undefined].map(from)).toEqual([
    ...[at(4, "22:00"), at(4, "22:00"), at(5, "06:30"), at(1, "00:00"), at(1, "10:15"), 0, 1],
  ]);
  for (const bad of ["7", "", "yesterday", "2024-02-30", "25:00"]) expect(() => from(bad)).toThrow(/Give a time ago/);
  expect(() => from("2024-04-01")).toThrow(/is after now/);
});

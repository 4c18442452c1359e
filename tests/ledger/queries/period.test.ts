import { expect, test } from "vitest";
import { findLastNight } from "../../../ledger/queries/period.ts";
import { at, MINUTE, queryEntries, quickTask, started, stopped } from "../../support/written-ledger.ts";

const startOfNight = (entries, now) => queryEntries(entries, (ledger) => findLastNight(ledger, now).from);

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

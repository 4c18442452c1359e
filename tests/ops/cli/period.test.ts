import { expect, test } from "vitest";
import { resolvePeriod } from "../../../ops/cli/period.ts";
import { at } from "../../support/written-ledger.ts";

test("--since takes a time ago, a time of day or a date, and refuses the rest", () => {
  const from = (since) => resolvePeriod({ since }, at(5, "07:00"), () => 1).from;
  expect(["9h", "22:00", "6:30", "2024-03-01", "2024-03-01T10:15", "all", undefined].map(from)).toEqual([
    ...[at(4, "22:00"), at(4, "22:00"), at(5, "06:30"), at(1, "00:00"), at(1, "10:15"), 0, 1],
  ]);
  for (const bad of ["7", "", "yesterday", "2024-02-30", "25:00"]) expect(() => from(bad)).toThrow(/Give a time ago/);
  expect(() => from("2024-04-01")).toThrow(/is after now/);
});

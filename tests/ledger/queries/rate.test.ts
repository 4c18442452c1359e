import { expect, test } from "vitest";
import { computeRate } from "../../../ledger/queries/rate.ts";

test("computes Wilson score intervals", () => {
  // For none of n, the upper end is z² / (n + z²); for 81 of 263, (82.921 ± 14.799) / 266.841.
  expect(computeRate(0, 20)).toMatchObject({ low: 0, high: expect.closeTo(3.8415 / 23.8415, 4), tooFew: false });
  expect(computeRate(81, 263)).toMatchObject({ low: expect.closeTo(0.2553, 4), high: expect.closeTo(0.3662, 4) });
});

import { expect, test } from "vitest";
import { recommend } from "../../../../gates/review/calibration/score.ts";

test("recommends the cheapest size in dollars, unless a larger one is clearly better", () => {
  const score = (finders, mean, usd) => ({
    finders,
    recall: { mean, standardError: 0.03 },
    calls: { mean: 1 },
    usd: { mean: usd },
  });
  expect(recommend([score(3, 0.92, 3), score(2, 0.9, 2), score(1, 0.7, 1)]).finders).toBe(2);
});

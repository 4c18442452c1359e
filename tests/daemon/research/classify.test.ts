import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "../../../daemon/research/classify.ts";
import { readMeasurement } from "../../../daemon/research/measurement.ts";

const RULE = {
  hypothesis: "It helps",
  metric: "A difference",
  direction: "increase",
  smallest_effect: 0.5,
  alpha: 0.05,
  power: 0.8,
  checks: { balanced: { passes_if: "The arms are alike", otherwise: "Random assignment" } },
};
const judge = (measured, rule = {}) =>
  classify({ ...RULE, ...rule }, { estimate: 1, se: 0.1, n: 100, checks: { balanced: true }, ...measured });

test.each([
  [1, 0.05, 12.706],
  [4, 0.05, 2.776],
  [10, 0.1, 1.812],
  [10, 0.01, 3.169],
  [30, 0.05, 2.042],
  [120, 0.001, 3.373],
  [1e9, 0.05, 1.96],
  [90_915, 1e-9, 6.11],
])("with %d degrees of freedom and alpha %d, the margin is the t table's %d", (df, alpha, margin) => {
  expect(judge({ estimate: 1, se: 1, n: df + 1 }, { alpha }).interval.high - 1).toBeCloseTo(margin, 3);
});

test("Student's sleep data gives the intervals of the paired test and of Welch's", () => {
  const paired = judge({ estimate: 1.58, se: 1.229995 / Math.sqrt(10), n: 10 });
  expect(paired).toMatchObject({
    class: "SUPPORTED",
    interval: { low: expect.closeTo(0.70011, 4), high: expect.closeTo(2.45989, 4), level: 0.95 },
  });
  const welch = judge({ estimate: 1.58, se: 0.849091, n: 20, df: 17.77647 });
  expect(welch).toMatchObject({
    class: "NULL",
    interval: { low: expect.closeTo(-0.20548, 4), high: expect.closeTo(3.36548, 4) },
  });
});

// The sample sizes of the two-sided t test at alpha 0.05, for a standardised effect d.
test.each([
  [0.2, 0.8, 199, 394],
  [0.5, 0.8, 34, 64],
  [0.8, 0.8, 15, 26],
  [0.2, 0.9, 265, 527],
  [0.8, 0.9, 19, 34],
])("d = %d at power %d takes %d in one sample, and %d in each of two", (d, power, single, perArm) => {
  const rule = { smallest_effect: d, power };
  expect(judge({ estimate: 0.3, se: 1 / Math.sqrt(10), n: 10 }, rule).requiredN).toBe(single);
  const { requiredN } = judge({ estimate: 0.3, se: Math.sqrt(2 / 10), n: 20, df: 18 }, rule);
  expect(Math.ceil(requiredN / 2)).toBe(perArm);
});

test.each([
  ["clear of zero", 1, 0.1, "SUPPORTED"],
  ["clear of zero, and short of the smallest effect", 0.2, 0.05, "KILL"],
  ["tight around zero", 0.01, 0.1, "KILL"],
  ["on the wrong side", -2, 0.5, "KILL"],
  ["over both", 0.3, 0.4, "NULL"],
])("an interval %s is the same class in either direction", (_, estimate, se, expected) => {
  expect(judge({ estimate, se }).class).toBe(expected);
  expect(judge({ estimate: -estimate, se }, { direction: "decrease" }).class).toBe(expected);
});

test("only the preregistered checks count, and each must be reported", () => {
  expect(judge({ checks: { balanced: false } })).toMatchObject({
    class: "INCONCLUSIVE",
    explanation: "The validity check balanced failed. A better test needs: Random assignment",
  });
  expect(judge({ checks: {} }).explanation).toContain("balanced was not reported");
  expect(judge({ estimate: 0.01, checks: { balanced: true, afterthought: false } }).class).toBe("KILL");
});

test.each([
  ['{"estimate": 0, "se": 0.1, "n": 50}', "exactly zero"],
  ['{"estimate": 1, "se": 0, "n": 50}', "variance is zero"],
  ['{"estimate": 0.1, "se": 1e-17, "n": 50}', "variance is zero"],
  ['{"estimate": null, "se": null, "n": 0}', "no rows"],
  ['{"estimate": NaN, "se": 0.1, "n": 50}', "estimate is not a number"],
  ['{"estimate": 1, "se": Infinity, "n": 50}', "standard error is not a number"],
  ['{"estimate": 1, "se": 0.1, "n": 2.5}', "n is not a count"],
  ['{"estimate": 1, "se": 0.1, "n": 5, "df": 500}', "df is not"],
  ["It is significant!", "printed no result"],
])("%s is a suspected bug, and never a class", (output, cause) => {
  expect(classify(RULE, readMeasurement(output))).toEqual({ explanation: expect.stringContaining(cause) });
});

test("the last object of the output is read, on one line or on several", () => {
  const result = { estimate: 1e-7, se: 2, n: 3, checks: { balanced: true } };
  expect(readMeasurement(`{"estimate": 9}\nloading\n${JSON.stringify(result)}\n`)).toEqual(result);
  expect(readMeasurement(`${JSON.stringify(result, null, 2)}\ndone\n`)).toEqual(result);
});

test("any sound result gets a class, and a NULL asks for more data than it had", () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  const cases = fc.record({
    estimate: fc.integer({ min: -1000, max: 1000 }).map((step) => step / 500 + 0.001),
    se: fc.integer({ min: 1, max: 2000 }).map((step) => step / 1000),
    n: fc.oneof(fc.integer({ min: 2, max: 50 }), fc.integer({ min: 2, max: 3e6 })),
    alpha: fc.oneof(fc.constant(0.05), between(1e-9, 0.2)),
    power: between(0.5, 0.999),
  });
  const holds = fc.property(cases, ({ alpha, power, ...measured }) => {
    const { class: found, interval, requiredN } = judge(measured, { alpha, power });
    expect(interval.high).toBeGreaterThan(measured.estimate);
    expect(found === "NULL").toBe(interval.low <= 0 && interval.high >= 0.5);
    if (found === "NULL") expect(requiredN).toBeGreaterThan(measured.n);
  });
  fc.assert(holds, { seed: 8, numRuns: 1000 });
});

import { expect, test } from "vitest";
import { blocker, CLEAN, refutes, setUpReview, upholds } from "./scripted-reviewers.ts";

const inOwnWords = ({ callNumber }) => ({
  findings: [
    {
      severity: callNumber === 1 ? "improvement" : "blocker",
      file: "pay.js",
      line: callNumber,
      claim: `Wording ${callNumber}`,
    },
  ],
});
const roles = (calls) => calls.map(({ role }) => role);

test("a clean change calls only the finders, and they run in parallel", async () => {
  const finder = async ({ fs }) => {
    fs.appendFileSync(`${process.argv[1]}.present`, "x");
    while (fs.statSync(`${process.argv[1]}.present`).size < 2) await new Promise((wake) => setTimeout(wake, 10));
    return { findings: [] };
  };
  const { review, calls } = await setUpReview({ reviewers: { a: { finder } } });
  expect((await review()).kind).toBe("approved");
  expect(calls).toMatchObject(
    Array(2).fill({ role: "finder", task: "pct", answered: true, blockers: 0, improvements: 0 }),
  );
});

test("identical findings need no synthesis, and improvements no skeptic", async () => {
  const findings = ["One", "Two"].map((claim) => ({ severity: "improvement", file: "pay.js", claim }));
  const { review, calls } = await setUpReview({ reviewers: { a: { finder: { findings } } } });
  expect(await review()).toMatchObject({ kind: "approved", improvements: [{ claim: "One" }, { claim: "Two" }] });
  expect(roles(calls)).toEqual(["finder", "finder"]);
});

test("a synthesis sees only the findings, and keeps their wording, finders and highest severity", async () => {
  const synthesis = { groups: [{ ids: ["F2", "F1"] }] };
  const { review, calls, asked } = await setUpReview({
    reviewers: { a: { finder: inOwnWords, synthesis, skeptic: upholds } },
  });
  const { blockers, improvements } = await review();
  expect(blockers).toMatchObject([{ id: "B1", line: 2, claim: "Wording 2 Also reported, at pay.js:1: Wording 1" }]);
  expect([blockers[0].finders.sort(), improvements]).toEqual([["a#1", "a#2"], []]);
  expect(asked("synthesis")[0].prompt).not.toMatch(/raw \/ 100|Read percentages/);
  expect(calls.find(({ role }) => role === "synthesis")).toMatchObject({ answered: true, overturned: 1 });
});

test.each([
  ["prints nothing", ""],
  ["answers as a finder", CLEAN],
  ["crashes", { exit: 1 }],
  ["loses a finding", { groups: [{ ids: ["F1"] }] }],
  ["repeats one", { groups: [{ ids: ["F1", "F1"] }] }],
  ["invents one", { groups: [{ ids: ["F1", "F2", "F3"] }] }],
])("a synthesis that %s drops nothing", async (_, synthesis) => {
  const { review, calls } = await setUpReview({
    reviewers: { a: { finder: inOwnWords, synthesis, skeptic: upholds } },
  });
  expect(await review()).toMatchObject({ blockers: [{ claim: "Wording 2" }], improvements: [{ claim: "Wording 1" }] });
  expect(calls.slice(2).map(({ role, answered }) => [role, answered])).toEqual([
    ["synthesis", false],
    ["skeptic", true],
  ]);
});

test.each([
  ["one of one refutes", 1, refutes, "approved"],
  ["there is none", 0, refutes, "blocked"],
  ["it fails", 1, { exit: 1 }, "blocked"],
  ["it is out of quota", 1, { exit: 75 }, "blocked"],
  ["it answers for another id", 1, { verdicts: [{ id: "B7", refuted: true, reason: "" }] }, "blocked"],
  ["it says so in a string", 1, { verdicts: [{ id: "B1", refuted: "false", reason: "" }] }, "blocked"],
  [
    "one of two refutes",
    2,
    ({ callNumber }) => ({ verdicts: [{ id: "B1", refuted: callNumber > 1, reason: "" }] }),
    "blocked",
  ],
  [
    "two of three refute",
    3,
    ({ callNumber }) => ({ verdicts: [{ id: "B1", refuted: callNumber > 1, reason: "" }] }),
    "approved",
  ],
  [
    "one refutes and two fail",
    3,
    ({ callNumber }) => (callNumber > 1 ? "?" : { verdicts: [{ id: "B1", refuted: true, reason: "" }] }),
    "blocked",
  ],
])("skeptics: %s", async (_, skeptics, skeptic, kind) => {
  const reviewers = { a: { finder: { findings: [blocker("Wrong")] }, skeptic } };
  const { review, asked } = await setUpReview({ reviewers, review: { finders: 1, skeptics } });
  expect((await review()).kind).toBe(kind);
  expect(asked("skeptic")).toHaveLength(skeptics);
});

test("blockers share a skeptic's call, which records what it overturned", async () => {
  const skeptic = ({ claims }) => ({
    verdicts: claims.map(({ id, claim }) => ({ id, refuted: claim === "False", reason: "" })),
  });
  const finder = { findings: [blocker("False"), blocker("True")] };
  const { review, calls } = await setUpReview({ reviewers: { a: { finder, skeptic } } });
  expect((await review()).blockers).toMatchObject([{ claim: "True" }]);
  expect(calls.slice(2)).toMatchObject([{ role: "skeptic", blockers: 1, overturned: 1 }]);
});

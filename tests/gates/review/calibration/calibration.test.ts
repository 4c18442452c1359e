import { expect, test } from "vitest";
import { run } from "../../../../ops/commands/calibrate/run.ts";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";
import { CLEAN, createProject, invoke, upholds } from "../scripted-reviewers.ts";

// These scripts check the arithmetic. Their figures say nothing about any model.
function ownSet() {
  const folder = scratchFolder();
  const defect = (id) => ({ id, description: id, edits: [{ file: "a.js", find: `${id}(1)`, replace: `${id}(2)` }] });
  const false_claims = [{ id: "decoy", file: "a.js", at: "gamma", claim: "Untrue" }];
  writeFiles(folder, {
    "case.yaml": JSON.stringify({ task: { title: "Call" }, defects: ["alpha", "beta"].map(defect), false_claims }),
    "after/a.js": `alpha(1); // Remark\n${"\n".repeat(20)}beta(1);\ngamma();\n`,
  });
  return folder;
}

// The first finder, which lacks the comment, finds alpha. The second finds beta at alpha's line, in one repeat of two.
const finder = ({ prompt, callNumber }) => {
  const found = (claim) => ({ findings: [{ severity: "blocker", file: "a.js", line: 1, claim }] });
  if (!prompt.includes("alpha(2)")) return found("Something else");
  if (!prompt.includes("Remark")) return found("alpha");
  return callNumber <= 2 ? found("beta") : { findings: [] };
};
const skeptic = ({ claims }) => ({
  verdicts: claims.map(({ id, claim }) => ({ id, refuted: claim !== "alpha", reason: "" })),
});
const judge = ({ claims }) => ({ matches: claims.map(({ id, claim }) => ({ id, defects: [claim] })) });
const small = () => ({
  yes: true,
  set: ownSet(),
  reviewer: "a",
  judge: "j",
  repeats: "2",
  finders: "2",
  skeptics: "1",
});

test("scores every review size by the judge's matches, with the spread", async () => {
  const { checkout } = createProject({ reviewers: { a: { finder, skeptic }, j: { judge } } });
  const { code, stdout } = await invoke(run, checkout, [], { ...small(), json: true });
  const { reviewers, ...rest } = JSON.parse(stdout);
  expect([code, rest]).toMatchObject([0, { labels: "model-labelled", defects: 2, cost: { usd: null } }]);
  const means = (s) => [
    s.finders,
    s.skeptics,
    ...[s.found, s.recall, s.falseClaimsRefuted, s.controlBlockers, s.calls].map((x) => x.mean),
  ];
  expect(reviewers[0].scores.map(means)).toEqual([
    [1, 0, 0.5, 0.5, 0, 1, 1],
    [1, 1, 0.5, 0.5, 1, 0, 2.25],
    [2, 0, 0.75, 0.75, 0, 1, 2.25],
    [2, 1, 0.75, 0.5, 1, 0, 3.5],
  ]);
  expect(reviewers[0].scores[2]).toMatchObject({ recall: { least: 0.5, most: 1, standardError: 0.25 }, usd: null });
  expect(reviewers[0]).toMatchObject({
    recommended: { finders: 1, skeptics: 1 },
    missed: [{ id: "beta", times: 1 }],
    controlFindings: [{ claim: "Something else", times: 4 }],
    disagreements: [{ claim: "beta", byMeaning: ["beta"], byLine: ["alpha"] }],
  });
});

test("prints a table, the lists and a cost that is unknown", async () => {
  const { checkout } = createProject({ reviewers: { a: { finder, skeptic }, j: { judge } } });
  const { stdout } = await invoke(run, checkout, [], small());
  expect(stdout).toMatch(
    /75% \(50% to 100%\).*unknown.*may be real.*disagree.*finders: 1, skeptics: 1.*model-labelled/s,
  );
  expect(stdout).not.toContain("$0");
});

test.each([
  ["finder", { finder: "Fine" }, { judge }],
  ["skeptic", { finder }, { judge }],
  ["judge", { finder, skeptic }, { judge: { matches: [] } }],
])("a %s that fails is an error, not a recall of zero", async (role, a, j) => {
  const { code, stdout } = await invoke(run, createProject({ reviewers: { a, j } }).checkout, [], {
    ...small(),
    repeats: 1,
    json: true,
  });
  expect([code, JSON.parse(stdout).reviewers]).toMatchObject([
    1,
    [{ scores: [], recommended: null, errors: [expect.stringContaining(role)] }],
  ]);
});

test("nothing that reviewers see reveals that it is a calibration", async () => {
  const { checkout, asked } = createProject({
    reviewers: { a: { finder: CLEAN, skeptic: upholds } },
    review: { tools: "read" },
  });
  const { stdout } = await invoke(run, checkout, [], { yes: true, repeats: 1, finders: 1, skeptics: 1 });
  expect(stdout).toContain("no panel blocked any defect");
  expect(asked().map(({ role }) => role)).toEqual([...Array(4).fill("finder"), "skeptic", "skeptic"]);
  for (const { prompt, files, cwd } of asked()) {
    expect(files).toEqual(["src"]);
    expect(prompt.slice(prompt.indexOf("# The task")) + cwd).not.toMatch(
      /calibrat|plant|defect|proof|control|decoy|bug|false.claim/i,
    );
  }
});

test.each([
  [{ yes: false }, "--yes"],
  [{ repeats: "0" }, "from 1 to 20"],
  [{ finders: "two" }, "whole number"],
  [{ judge: "bilder" }, 'Did you mean "builder"'],
  [{ set: "nowhere" }, "not a folder"],
  [{ set: "." }, "holds no case"],
])("spends nothing with %o", async (options, message) => {
  const { checkout, asked } = createProject({ reviewers: { a: { finder }, j: { judge } } });
  await expect(invoke(run, checkout, [], { ...small(), ...options })).rejects.toThrow(message);
  expect(asked()).toEqual([]);
});

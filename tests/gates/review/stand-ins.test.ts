import { expect, test } from "vitest";
import { parseConfig } from "../../../config/load.ts";
import { proofWithoutRuns } from "../../../gates/proof/prove.ts";
import { eligibleReviewers } from "../../../gates/review/independence.ts";

function reviewersFor(settings, [agent, model], reasons = []) {
  const config = parseConfig(JSON.stringify({ gates: { test: "true" }, ...settings }));
  const builtBy = [{ agent, model, vendor: config.agents[agent].vendor }];
  return eligibleReviewers(
    { builtBy, reasons, proof: proofWithoutRuns({ hasSource: true, tests: [] }) },
    config,
  ).deciding.map(({ name }) => name);
}

const mine = { cli: "claude" };

test.each([
  [undefined, ["sonnet", "claude-sonnet-4-5"], ["opus", "haiku"]],
  [{ mine }, ["mine", "claude-opus-4-5"], ["mine:sonnet"]],
  [{ mine, gpt: { cli: "codex" } }, ["mine", "claude-opus-4-5"], ["gpt", "mine:sonnet"]],
  [{ gpt: { cli: "codex" } }, ["gpt", "gpt-5"], []],
  [{ a: { command: "a", vendor: "a" }, b: { command: "b", vendor: "b" } }, ["a"], []],
])("with the agents %j and the builder %j, %j stand in", (agents, builder, expected) => {
  expect(reviewersFor({ agents }, builder)).toEqual(expected);
});

test("nobody stands in for a zone's reviewer, or where the config names one", () => {
  expect(reviewersFor({}, ["sonnet", "sonnet"], [{ critical: false }])).toEqual([]);
  expect(reviewersFor({ review: { reviewers: ["opus"] } }, ["sonnet", "sonnet"])).toEqual([]);
});

import { expect, test } from "vitest";
import { needsComparing } from "../../../daemon/plan/blockers.ts";
import { plan } from "../../../daemon/plan/planner.ts";
import { built, contractPassed, NOW, needsReview, recordsOf, reviewFinished } from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

const proved = (task, fields) => {
  const proof = { provenBy: [], broken: [], missing: [], doubts: ["Nothing proves it"], hasComparedGates: false };
  return { kind: "proof.finished", task, ...proof, ...fields };
};
const unproven = (task) => [built(task), { ...contractPassed(task), isGatedAlone: false }, proved(task)];
const SLOW_GATE = {
  kind: "gate.finished",
  gate: "test",
  outcome: "passed",
  purpose: "base",
  durationMs: 9000,
  tasks: [],
};

function checksOn(load, running = []) {
  const agents = { haiku: { cli: "claude", model: "haiku" }, gpt: { command: "review", vendor: "openai" } };
  const config = { lanes: 8, agents, tiers: { T2: ["haiku"] }, review: { reviewers: ["gpt"] } };
  const events = [SLOW_GATE, needsReview("a"), needsReview("b"), unproven("c")];
  const world = worldOf({ tasks: ["a", "b", "c"], events, config, load, running });
  return plan({ ...world, host: { ...world.host, cores: 1 } }).start.map(({ kind, task, skipsGates }) =>
    [kind, task?.id, skipsGates && "without gates"].filter(Boolean).join(" "),
  );
}

test.each([
  ["has not been measured, the rest wait", { hasRoomUntil: 0, busySamples: 0 }, ["measure-load"]],
  ["had room, the rest wait for the next measurement", { hasRoomUntil: NOW + 1, busySamples: 0 }, []],
  [
    "is busy, a short review goes ahead",
    { hasRoomUntil: 0, busySamples: 1 },
    ["measure-load", "precheck c without gates"],
  ],
])("with a check on each core of a machine that %s", (_, load, rest) => {
  expect(checksOn(load)).toEqual(["precheck a", ...rest]);
});

test("a machine that has room gets one more check than it has cores", () => {
  const running = [{ kind: "precheck", task: { id: "a" } }];
  expect(checksOn({ hasRoomUntil: NOW + 1, busySamples: 0 }, running)).toEqual(["precheck b"]);
});

test("a short review's approval does not cover tests that turn out to be missing", () => {
  const approved = [unproven("a"), reviewFinished("a", "approved", { brief: true })];
  expect(needsComparing(recordsOf(approved).task("a"))).toBe(true);
  const approverAfter = (missing) =>
    recordsOf(approved, { kind: "proof.wanted", task: "a" }, proved("a", { missing, hasComparedGates: true })).task("a")
      .review.approvedBy;
  expect([approverAfter([]), approverAfter(["adds tax"])]).toEqual(["gpt", undefined]);
});

import { expect, test } from "vitest";
import { plan } from "../../../daemon/plan/planner.ts";
import { taskStatusOf } from "../../../daemon/plan/task-status.ts";
import { built, byOwner, failed, landed, NOW } from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

const started = { kind: "split.started", task: "a", title: "a", wording: "current", agent: "opus", lane: 1 };
const finished = (fields) => ({ kind: "split.finished", task: "a", ...fields });
const planned = [started, finished({ steps: [{ id: "b" }] })];
const written = [planned, { kind: "split.written", task: "a" }];
const outOfQuota = { kind: "review.called", pool: "claude", outcome: { kind: "out-of-quota", resetsAt: NOW + 1000 } };
const tooBig = (task) => built(task, { status: "too-big" });
const WITH_STEP = "a #plan\n  #steps\n  - [ ] Step id:b";

function movesOf(options) {
  const { start, events } = plan(worldOf(options));
  return [
    ...start.flatMap(({ kind, task, agent }) => (task ? [kind, task.id, agent?.name].filter(Boolean).join(" ") : [])),
    ...events.map(({ kind, task }) => `${kind} ${task}`),
  ];
}

test.each([
  ["a planner of the top tier takes a lane", ["a #plan [T1]", "b", "c"], [], ["split a opus", "build b sonnet"]],
  ["it waits for what its line waits for", ["a #plan after:z", "z"], [], ["build z sonnet"]],
  ["it waits for quota", ["a #plan"], [started, outOfQuota, finished()], []],
  ["it waits while the factory is paused", ["a #plan"], [{ kind: "factory.paused" }], []],
  ["a kill frees its lane", ["a #plan"], [started], ["split.finished a"]],
  ["a plan is written, and not asked for again", ["a #plan"], planned, ["write-steps a"]],
  ["a plan for other words is dropped", ["a #plan"], [{ ...started, wording: "old" }, planned[1]], ["split a opus"]],
  ["steps that have gone are not paid for again", ["a #plan"], written, []],
  ["until the owner retries", ["a #plan"], [written, byOwner("task.retried", "a")], ["split a opus"]],
  ["the owner's own steps need no planner", [WITH_STEP], [], ["build b sonnet"]],
  ["a step that is too big is split", [WITH_STEP], tooBig("b"), ["split b opus"]],
  ["but not one of its steps", [`${WITH_STEP}\n    #steps\n    - [ ] Deep id:c`], tooBig("c"), ["task.held c"]],
  ["a line is completed with no model", [WITH_STEP], [written, landed("b")], ["split.completed a"]],
  [
    "unless it was reworded",
    [WITH_STEP],
    [{ ...started, wording: "old" }, finished(), landed("b")],
    ["build a sonnet"],
  ],
  ["the steps of a proposed line wait", [WITH_STEP.replace("#plan", "#proposed")], [], []],
])("%s", (_, tasks, events, expected) => {
  expect(movesOf({ tasks, events })).toEqual(expected);
});

test("a planner that has used up the task's dollars is not called again", () => {
  const call = {
    kind: "review.called",
    task: "a",
    pool: "key",
    metered: true,
    costUsd: 2,
    outcome: { kind: "stopped" },
  };
  const config = { budget: { usd_per_task: 1 } };
  expect(movesOf({ tasks: ["a #plan"], events: [started, call, finished()], config })).toEqual(["task.held a"]);
});

test("a plan whose steps have all landed needs no approval", () => {
  const events = [written, landed("b")];
  expect(movesOf({ tasks: [WITH_STEP], events, config: { plan: "ask" } })).toEqual(["split.completed a"]);
});

test("approving a proposed line does not approve its plan", () => {
  const events = [byOwner("task.approved", "a"), written];
  const world = worldOf({ tasks: [WITH_STEP.replace("#plan", "#proposed")], events, config: { plan: "ask" } });
  expect(taskStatusOf("b", undefined, world, true)).toMatchObject({ state: "waiting", next: "nightmill approve a" });
});

test("a line that was too big, and that the owner split, is mended if its checks fail", () => {
  const completed = { kind: "split.completed", task: "a", title: "a", wording: "current", steps: ["b"] };
  const events = [tooBig("a"), landed("b"), completed, failed("a", "red")];
  expect(movesOf({ tasks: [WITH_STEP], events })).toEqual(["build a sonnet"]);
});

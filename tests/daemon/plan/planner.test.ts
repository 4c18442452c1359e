import { describe, expect, test } from "vitest";
import { plan } from "../../../daemon/plan/planner.ts";
import { taskIdOf } from "../../../daemon/plan/step.ts";
import {
  baseRed,
  buildFinished,
  buildStarted,
  built,
  byOwner,
  conflicted,
  contractPassed,
  failed,
  faulted,
  jobStarted,
  landed,
  NOW,
  needsReview,
  queued,
  readyForReview,
  reviewFinished,
  trouble,
} from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

const words = (...parts) => parts.filter(Boolean).join(" ");

/** The plan in a line for each event, new step and stopped step. */
function planFor(situation) {
  const { events, start, stop } = plan(worldOf(situation));
  return [
    ...events.map((event) => words(event.kind, event.task, event.cause)),
    ...start.map((step) => words(step.kind, taskIdOf(step), step.agent?.name)),
    ...stop.map((step) => words("stop", step.kind, taskIdOf(step))),
  ];
}

const building = (id, lane = 1) => ({ kind: "build", task: { id }, lane });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(String(index)));
const failures = (count) => times(count, (signature) => [built("a"), failed("a", signature)]);
const outOfQuota = buildFinished("z", { outcome: { kind: "out-of-quota", reason: "", resetsAt: NOW + 60_000 } });
const spent = (task, costUsd) => built(task, { metered: true, costUsd, outcome: { kind: "stopped" } });
const LATER = NOW + 400_000;

describe("new work", () => {
  test.each([
    ["an empty backlog", {}, []],
    ["more tasks than lanes", { tasks: ["a", "b", "c"] }, ["build a sonnet", "build b sonnet"]],
    ["a priority", { tasks: ["a", "b", "c p:1"] }, ["build c sonnet", "build a sonnet"]],
    ["a tier", { tasks: ["a #T3"] }, ["build a opus"]],
    [
      "a busy lane",
      { tasks: ["a", "b", "c"], events: [buildStarted("a")], running: [building("a")] },
      ["build b sonnet"],
    ],
    ["an open dependency", { tasks: ["a", "b after:a"] }, ["build a sonnet"]],
    ["a landed dependency", { tasks: ["a", "b after:a"], events: [landed("a")] }, ["build b sonnet"]],
    ["overlapping scopes", { tasks: ["a scope:x/**", "b scope:x/y", "c"] }, ["build a sonnet", "build c sonnet"]],
    ["a proposed line", { tasks: ["a #proposed"] }, []],
    ["an approved proposal", { tasks: ["a #proposed"], events: [byOwner("task.approved", "a")] }, ["build a sonnet"]],
    ["two scripts and one job slot", { tasks: ["a\n  run: x", "b\n  run: y"] }, ["job a"]],
    ["a pause", { tasks: ["a"], events: [{ kind: "factory.paused" }] }, []],
    ["closed hours", { tasks: ["a"], events: [{ kind: "window.closed", until: LATER }] }, []],
    ["a daemon that is stopping", { tasks: ["a"], mode: "draining" }, []],
    ["a head that was read a while ago", { tasks: ["a"], syncedAt: NOW - 6000 }, ["sync"]],
    ["a pool out of quota", { tasks: ["a"], events: [outOfQuota] }, ["task.withdrawn z"]],
    ["a pool past its reset", { tasks: ["z"], events: [outOfQuota], now: LATER }, ["build z sonnet"]],
    ["the day's dollars spent", { tasks: ["a"], events: [spent("z", 20), landed("z")] }, []],
    ["a refused push", { tasks: ["a"], events: [trouble("push")] }, ["trouble.ended push"]],
  ])("with %s", (_, situation, expected) => {
    expect(planFor(situation)).toEqual(expected);
  });

  test("metered builds share the dollars that are left of the day", () => {
    const { start } = plan(worldOf({ tasks: ["a", "b"], events: [spent("z", 8), landed("z")] }));
    expect(start.map(({ allowanceUsd }) => allowanceUsd)).toEqual([6, 6]);
  });

  test("the loop is told why lanes are idle, and when to wake", () => {
    const { idle, resumesAt } = plan(worldOf({ tasks: ["z"], events: [outOfQuota] }));
    expect([idle.cause, resumesAt]).toEqual(["quota", NOW + 60_000]);
  });
});

describe("a task that has begun", () => {
  const oldRules = { ...contractPassed("a"), rules: "old" };

  test.each([
    ["was building at a crash", [buildStarted("a")], ["save-work a"]],
    ["ran a job at a crash", [jobStarted("a")], ["save-work a"]],
    ["is built", built("a"), ["contract a"]],
    ["passed its contract under other rules", [built("a"), oldRules], ["contract a"]],
    ["needs a review", needsReview("a"), ["precheck a"]],
    ["waits for a reviewer's quota", [readyForReview("a"), reviewFinished("a", "none", { retryAt: LATER })], []],
    ["was built for an older line", [buildStarted("a", { wording: "old" }), queued("a").slice(1)], ["task.reworded a"]],
    ["just met an infrastructure error", [built("a"), faulted("a")], []],
  ])("and %s", (_, events, expected) => {
    expect(planFor({ tasks: ["a"], events })).toEqual(expected);
  });

  test("is withdrawn, and its builder stopped, when its line has gone", () => {
    expect(planFor({ events: [buildStarted("a")], running: [building("a")] })).toEqual([
      "task.withdrawn a",
      "stop build a",
    ]);
  });
});

describe("pre-merge checks and reviews", () => {
  const tasks = ["a", "b", "c"];
  const reviewing = (id) => ({ kind: "review", task: { id } });
  const postponed = [readyForReview("a"), reviewFinished("a", "none", { retryAt: NOW + 1 })];

  test.each([
    ["three checks and two lanes", { tasks, events: tasks.map(needsReview) }, ["precheck a", "precheck b"]],
    ["three reviews and two lanes", { tasks, events: tasks.map(readyForReview) }, ["review a", "review b"]],
    ["every review slot taken", { tasks, events: tasks.map(readyForReview), running: ["a", "b"].map(reviewing) }, []],
    [
      "a third lane after a reload",
      { tasks, events: tasks.map(readyForReview), running: ["a", "b"].map(reviewing), config: { lanes: 3 } },
      ["review c"],
    ],
    [
      "a review that a restart interrupted",
      { tasks, events: [tasks.map(readyForReview), { kind: "review.started", task: "c" }] },
      ["review c", "review a"],
    ],
    ["a reviewer that is free again", { tasks: ["a"], events: postponed, now: LATER }, ["precheck a"]],
  ])("with %s", (_, situation, expected) => {
    expect(planFor(situation)).toEqual(expected);
  });
});

describe("retries", () => {
  const blocked = (signature) => [
    readyForReview("a"),
    reviewFinished("a", "blocked"),
    failed("a", signature, { stage: "review" }),
  ];
  const sameTwice = times(2, () => [built("a"), failed("a", "same")]);

  test.each([
    ["one failure", "a", failures(1), ["build a sonnet"]],
    ["two failures", "a", failures(2), ["build a opus"]],
    ["three failures", "a", failures(3), ["task.held a attempts"]],
    ["three failures and a retry", "a", [failures(3), byOwner("task.retried", "a")], ["build a sonnet"]],
    ["the same failure twice on the top tier", "a #T3", sameTwice, ["task.held a attempts"]],
    ["the same failure twice below it", "a #T2", sameTwice, ["build a opus"]],
    ["three blocked reviews", "a", times(3, blocked), ["task.held a approval"]],
    ["seven conflicts", "a", times(7, () => [queued("a"), conflicted("a")]), ["build a sonnet"]],
    ["eight conflicts", "a", times(8, () => [queued("a"), conflicted("a")]), ["task.held a conflicts"]],
    ["four infrastructure errors", "a", times(4, () => faulted("a")), ["build a sonnet"]],
    ["five infrastructure errors", "a", times(5, () => faulted("a")), ["task.held a faults"]],
    ["five that were the whole machine's", "a", times(5, () => faulted("a", false)), ["build a sonnet"]],
    ["the task's dollars", "a", spent("a", 10), ["task.held a budget"]],
    ["one failure of a script", "a\n  run: x", [failed("a", "1")], ["task.held a job"]],
  ])("after %s", (_, task, events, expected) => {
    expect(planFor({ tasks: [task], events, now: LATER })).toEqual(expected);
  });
});

describe("the base, the remote and deploys", () => {
  const deploy = { deploy: { run: "true", every: "30m" } };
  const repair = { kind: "task.filed", task: "repair-aaaaaaa", origin: "repair", title: "Repair" };
  const started = { kind: "deploy.started", commit: "x", tasks: [], upTo: 0, log: "" };
  const deployed = [started, { kind: "deploy.finished", commit: "x", outcome: "deployed" }];

  test.each([
    ["an ungated base and no work", { base: [] }, []],
    ["an ungated base and work", { base: [], tasks: ["a"] }, ["build a sonnet", "gate-base"]],
    ["an ungated base and a review to come", { base: [], tasks: ["a"], events: needsReview("a") }, ["gate-base"]],
    ["a red base", { base: [baseRed], tasks: ["a"] }, ["task.filed repair-aaaaaaa"]],
    ["a red base and its repair", { base: [baseRed, repair], tasks: ["a"] }, ["build repair-aaaaaaa sonnet"]],
    ["a repair of a base that is green again", { events: [repair] }, ["task.withdrawn repair-aaaaaaa"]],
    ["a remote that was asked a minute ago", { syncedAt: NOW - 60_000 }, ["sync"]],
    ["new commits on the default branch", { ahead: { branch: "trunk", commit: "x" } }, ["task.filed merge-trunk"]],
    ["six quiet hours", { now: NOW + 6 * 3_600_000 }, ["prune"]],
    ["nothing to deploy", { config: deploy }, []],
    ["a landing to deploy", { config: deploy, events: [landed("a")] }, ["deploy"]],
    ["a landing soon after a deploy", { config: deploy, events: [deployed, landed("a")] }, []],
    [
      "the same at the end of the night",
      { config: deploy, events: [deployed, landed("a")], mode: "draining" },
      ["deploy"],
    ],
    ["a deploy that a crash cut short", { config: deploy, events: [started] }, ["deploy.finished"]],
  ])("with %s", (_, situation, expected) => {
    expect(planFor(situation)).toEqual(expected);
  });
});

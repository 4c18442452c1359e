import { describe, expect, test } from "vitest";
import { plan } from "../../../daemon/plan/planner.ts";
import { taskStatusOf } from "../../../daemon/plan/task-status.ts";
import { buildStarted, built, conflicted, contractPassed, failed, NOW, queued, trouble } from "../../support/events.ts";
import { ids } from "../../support/scenarios.ts";
import { worldOf } from "../../support/world.ts";

const queuedOn = (task, ...paths) => [
  built(task),
  { ...contractPassed(task), paths },
  { kind: "review.skipped", task },
];
const sentBack = (task) => [queuedOn(task, "a.js"), conflicted(task)];
const builds = (world) => plan(world).start.flatMap((step) => (step.kind === "build" ? step.task.id : []));
const stacked = (world) => plan(world).start.flatMap((step) => step.candidates?.map(({ id }) => id) ?? []);
const reasonFor = (id, world) => taskStatusOf(id, world.records.task(id), world, true).reason;

describe("repairs of one file", () => {
  test("go in turn, while other work fills the lanes", () => {
    expect(builds(worldOf({ tasks: ["a", "b", "c"], events: [sentBack("a"), sentBack("b")] }))).toEqual(["a", "c"]);
  });

  test("wait for a built change to that file, and say so", () => {
    const world = worldOf({ tasks: ["a", "b"], events: [sentBack("a"), queuedOn("b", "a.js")] });
    expect(builds(world)).toEqual([]);
    expect(reasonFor("a", world)).toBe("It conflicts in a.js, and is repaired once b is done with that file");
  });

  test("land before a change to that file that was built meanwhile", () => {
    const events = [sentBack("a"), buildStarted("a"), queuedOn("b", "a.js"), queuedOn("c", "c.js")];
    const world = worldOf({ tasks: ["a", "b", "c"], events });
    expect(stacked(world)).toEqual(["c"]);
    expect(reasonFor("b", world)).toBe("It waits for a, which is repairing a conflict in a.js");
    expect(stacked(worldOf({ tasks: ["a", "b", "c"], events: [events, built("a"), failed("a", "x")] }))).toEqual([
      "b",
      "c",
    ]);
  });
});

describe("while many built changes wait to land", () => {
  const gated = {
    kind: "gate.finished",
    gate: "test",
    outcome: "passed",
    purpose: "base",
    durationMs: 1000,
    tasks: [],
  };
  const builtAgo = (ms) => [
    gated,
    ids(16)
      .flatMap(queued)
      .map((event) => ({ ...event, at: NOW - ms })),
  ];
  const events = builtAgo(2001);
  const tasks = [...ids(16), "new", "again"];

  test("only work that was sent back gets a lane", () => {
    const world = worldOf({ tasks, events: [events, built("again"), failed("again", "x")] });
    expect([builds(world), plan(world).idle.cause]).toEqual([["again"], "merge queue"]);
    expect(reasonFor("new", world)).toBe("The merge queue is 16 changes behind");
  });

  test("builders go on while those have waited less than two gate runs", () => {
    expect(builds(worldOf({ tasks, events: builtAgo(1999) }))).toEqual(["new", "again"]);
  });

  test("builders go on if it is the remote that keeps them waiting", () => {
    expect(builds(worldOf({ tasks, events: [events, trouble("remote")] }))).toEqual(["new", "again"]);
  });
});

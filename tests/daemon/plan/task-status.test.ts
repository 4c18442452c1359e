import { expect, test } from "vitest";
import { taskStatuses } from "../../../daemon/plan/task-status.ts";
import { buildStarted, built, needsReview, queued, readyForReview } from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

const started = (kind) => ({ kind, task: "a" });

test.each([
  ["not started", {}, "ready", "It waits for a free lane"],
  ["building", { events: [buildStarted("a")] }, "building", "A builder is at work"],
  ["in its contract check", { events: built("a") }, "checking", "Its change is being checked"],
  [
    "waiting for the base",
    { events: needsReview("a"), base: [] },
    "waiting",
    "It is built, and waits for the gates' result on main",
  ],
  [
    "waiting for its gates",
    { events: needsReview("a") },
    "waiting",
    "It is built, and waits for another change's gates to end",
  ],
  [
    "in its gates",
    { events: [needsReview("a"), started("precheck.started")] },
    "checking",
    "Its change is being checked",
  ],
  [
    "waiting for its review",
    { events: readyForReview("a") },
    "waiting",
    "It has passed the gates, and waits for another review to end",
  ],
  [
    "in its review",
    { events: [readyForReview("a"), started("review.started")] },
    "reviewing",
    "Its change is being reviewed",
  ],
  ["queued", { events: queued("a") }, "queued", "It is in the merge queue"],
])("the status of a task that is %s", (_, situation, state, reason) => {
  expect(taskStatuses(worldOf({ tasks: ["a"], ...situation }), [], true)).toMatchObject([{ state, reason }]);
});

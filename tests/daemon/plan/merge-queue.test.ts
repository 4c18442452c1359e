import { expect, test } from "vitest";
import { candidatesAmong } from "../../../daemon/plan/candidates.ts";
import { plan } from "../../../daemon/plan/planner.ts";
import { byOwner, HEAD, NOW, queued, trouble } from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

const TASKS = ["a", "b", "c", "d"];

/**
 * The plan while four tasks are queued. `marks` has a letter for each entry on the stack:
 * `?` not gated, `~` being gated, `+` green, `-` red, `$` cached.
 */
function planFor(marks, { events = [], running = [], stackedOn = HEAD, deferred, ...situation } = {}) {
  const before = worldOf({ tasks: TASKS, events: TASKS.map(queued) });
  const candidates = candidatesAmong(before.records.unfinished(), before);
  const results = { "+": { kind: "green" }, "-": { kind: "red" } };
  const entries = [...marks].map((mark, at) => ({
    candidate: candidates[at],
    result: results[mark],
    isFreeToGate: mark === "$",
  }));
  const gating = entries.filter((_, at) => marks[at] === "~").map((entry) => ({ kind: "gate-stack", entry }));
  const waiting = candidates.filter(({ id }) => id === deferred).map(({ key }) => [key, entries.at(-1)]);
  const stack = { base: stackedOn, entries, deferred: new Map(waiting) };
  const { start, stop } = plan(
    worldOf({
      tasks: TASKS,
      events: [TASKS.map(queued), events],
      stack,
      running: [...gating, ...running],
      ...situation,
    }),
  );
  const describe = ({ kind, entry, keep, candidates }) =>
    kind === "restack"
      ? `keep ${keep}, add ${candidates.map(({ id }) => id)}`
      : `${kind} ${entry?.candidate.id ?? ""}`.trim();
  return [...start.map(describe), ...stop.map((step) => `stop ${describe(step)}`)];
}

const quickGate = { kind: "gate.finished", gate: "test", outcome: "passed", durationMs: 10 };
const spareRoom = { load: { hasRoomUntil: NOW + 1, busySamples: 0 } };

test.each([
  ["an empty stack is filled", "", {}, ["keep 0, add a,b,c,d"]],
  ["the tip is gated once", "????", {}, ["gate-stack d"]],
  ["a run covers no more than the batch size", "????", { batchSize: 2 }, ["gate-stack b"]],
  ["a cached result is fetched at once", "$~~~", {}, ["gate-stack a"]],
  ["a green tip lands", "???+", {}, ["land d"]],
  ["a green prefix lands while the rest is gated", "?+??", {}, ["gate-stack d", "land b"]],
  ["a run under a green entry is stopped", "~??+", {}, ["land d", "stop gate-stack a"]],
  ["a red tip is bisected", "???-", {}, ["gate-stack b"]],
  ["a run above a red entry is stopped", "?-?~", {}, ["gate-stack a", "stop gate-stack d"]],
  ["the culprit is rejected", "-???", {}, ["reject a"]],
  ["nobody is rejected before the base is gated", "-???", { base: [] }, ["gate-base"]],
  ["later arrivals are stacked during a run", "?~", {}, ["keep 2, add c,d"]],
  ["a deferred candidate is left out", "?~", { deferred: "c" }, ["keep 2, add d"]],
  ["the load is measured before a second run", "?~??", {}, ["measure-load"]],
  ["a second run starts when there is room", "?~??", spareRoom, ["gate-stack d"]],
  ["quick gates get no second run", "?~??", { ...spareRoom, events: [quickGate] }, []],
  ["nothing is pushed during a refused push's backoff", "???+", { events: [trouble("push")] }, []],
  ["nothing else changes the stack during a push", "+-", { running: [{ kind: "land" }] }, []],
  ["a moved branch restacks all", "??+~", { stackedOn: "old" }, ["keep 0, add a,b,c,d", "stop gate-stack d"]],
  [
    "a cancelled task takes what is above it off the stack",
    "~??+",
    { events: [byOwner("task.cancelled", "b")] },
    ["keep 1, add c,d"],
  ],
])("%s", (_, marks, situation, expected) => {
  expect(planFor(marks, situation)).toEqual(expected);
});

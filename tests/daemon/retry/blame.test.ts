import { expect, test } from "vitest";
import { plan } from "../../../daemon/plan/planner.ts";
import { built, NOW } from "../../support/events.ts";
import { linesFor, night } from "../../support/night.ts";
import { worldOf } from "../../support/world.ts";
import { named } from "../host/agents.ts";

const FROZEN = 'echo "Workspace frozen (request req_$$0000, task $NIGHTMILL_TASK)" >&2; exit 3';

test.each([1, 3])(
  "in %i lanes, an agent that fails two tasks alike is taken out, and nobody is charged",
  async (lanes) => {
    const agents = { first: named("first", FROZEN), second: named("second") };
    const site = night({ backlog: linesFor("a", "b", "c", "d"), config: { lanes, agents, limits: { attempts: 1 } } });
    expect(await site.run()).toMatch(/first is out, and no task is charged.*Workspace frozen/);
    expect([site.landed().sort(), site.events("task.failed")]).toEqual([["a", "b", "c", "d"], []]);
    expect(site.mark("agents").match(/first/g).length).toBeLessThanOrEqual(lanes + 1);
    expect((await site.json("status")).alerts).toMatchObject([{ reason: expect.stringContaining("Workspace frozen") }]);
  },
);

test.each([
  ["alone", { a: "exit 3" }, ["b"]],
  ["in other ways", { a: "exit 3", b: "exit 4" }, []],
  ["after doing some work", { "*": 'date +%N > "$NIGHTMILL_TASK"; exit 3' }, []],
])("tasks that fail %s are charged for each run", async (_, builders, landed) => {
  const site = night({ backlog: linesFor("a", "b"), builders, config: { lanes: 1, limits: { attempts: 2 } } });
  await site.run();
  expect([site.landed(), site.events("agent.blamed")]).toEqual([landed, []]);
  expect((await site.tasks()).a).toMatchObject({ state: "held", attempts: 2 });
  expect(site.calls().filter((id) => id === "a")).toHaveLength(2);
});

/** A program that speaks Claude Code's events, and ends task `a` in this way. */
function claudeThat(site, ending) {
  const print = (event) => `echo '${JSON.stringify(event)}'`;
  const said = { type: "assistant", message: { content: [{ type: "text", text: "Starting" }] } };
  const refused = { type: "result", is_error: true, terminal_reason: "api_error", api_error_status: 400, result: "No" };
  const endings = { refusal: print(refused), stall: `${print(said)}; sleep 60` };
  const lines = [
    "#!/bin/sh",
    print({ type: "system", subtype: "init", session_id: "s", apiKeySource: "none" }),
    `if [ -e a.seen ] || grep -q 'Do a'; then touch a.seen; ${endings[ending]}; exit 1; fi`,
    'touch "work.$$"',
    print({ type: "result", is_error: false, subtype: "success" }),
  ];
  site.setMark("claude", `${lines.join("\n")}\n`);
  return { lanes: 1, agents: { claude: { cli: "claude", command: "$MARKS/claude" } } };
}

test("a task that alone is refused takes the agent out once, and is then charged", async () => {
  const site = night({ backlog: linesFor("a", "b") });
  site.setConfig({ ...claudeThat(site, "refusal"), limits: { attempts: 1 } });
  await site.run();
  expect([site.landed(), site.events("task.failed")]).toEqual([[], []]);
  await site.run();
  expect([site.landed(), (await site.tasks()).a.state]).toEqual([["b"], "held"]);
  expect((await site.json("status")).alerts).toEqual([]);
});

test("a run that stalls after the model has answered costs no attempt, but counts towards a hold", async () => {
  const site = night({ backlog: linesFor("a") });
  site.setConfig({ ...claudeThat(site, "stall"), limits: { silence: "1s" } });
  await site.daemon();
  await expect.poll(() => site.events("task.faulted"), { timeout: 60_000 }).toMatchObject([{ counted: true }]);
  expect(site.events("task.failed")).toEqual([]);
});

test("a charge in doubt waits for another build on the pool, but not for ever", () => {
  const failure = { kind: "task.failed", task: "a", reason: "No" };
  const doubted = { kind: "build.doubted", task: "a", agent: "sonnet", pool: "claude", reason: "No" };
  const events = [built("a", { outcome: { kind: "failed" } }), { ...doubted, charge: { failure, waitMs: 9 } }];
  const chargesAt = (now, tasks) => plan(worldOf({ tasks, events, now })).events;
  expect([chargesAt(NOW, ["a", "b"]), chargesAt(NOW + 9, ["a", "b"]), chargesAt(NOW, ["a"])]).toEqual([
    [],
    [failure],
    [failure],
  ]);
});

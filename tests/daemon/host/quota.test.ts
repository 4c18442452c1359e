import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { callsOf, claudeAt, IN_FIVE_DAYS, named } from "./agents.ts";

const outUntil = (time) => `touch partial; echo '{"resetsAt":"${new Date(time).toISOString()}"}'; exit 75`;

test("a limit costs no attempt, keeps the partial work, and ends by itself at the reset", async () => {
  const limited =
    "if [ ! -f partial ]; then touch partial; date -u -d '2 seconds' '+{\"resetsAt\":\"%FT%TZ\"}'; exit 75; fi; touch rest";
  const site = night({ backlog: linesFor("a"), builders: { a: limited }, config: { limits: { attempts: 1 } } });
  await site.run();
  expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["partial", "rest"]));
  const [{ outcome }] = site.events("build.finished");
  expect(site.events("build.started")[1].at).toBeGreaterThanOrEqual(outcome.resetsAt);
  expect((await site.json("status")).pools).toMatchObject([
    { name: "scripted", laneTimeLostMs: expect.toSatisfy((ms) => ms > 0) },
  ]);
});

test("fails over along the tier's list; with nobody left, other tiers go on, and the reset survives a restart", async () => {
  const agents = { first: named("first", outUntil(IN_FIVE_DAYS)), second: named("second") };
  const tiers = { T1: ["first", "second"], T2: ["first"], T3: ["second"] };
  const site = night({ backlog: linesFor("a [T1]", "b [T2]", "c [T3]"), config: { lanes: 1, agents, tiers } });
  await site.run();
  await site.run();
  expect([site.mark("agents"), site.landed()]).toEqual(["first\nsecond\nsecond\n", ["a", "c"]]);
  expect(site.filesOnBranch()).toContain("partial");
  expect((await site.tasks()).b).toMatchObject({ state: "waiting", attempts: 0, until: IN_FIVE_DAYS });
});

test("talk of a limit in an agent's output triggers no wait", async () => {
  const site = night({
    backlog: linesFor("a", "b after:a"),
    builders: { a: `touch a; echo "You've hit your limit: 429"; echo '{"resetsAt":"2099-01-01T00:00:00Z"}'` },
  });
  await site.run();
  expect(site.landed()).toEqual(["a", "b"]);
});

test("leaves the owner the rest of the week", async () => {
  const site = night({ backlog: linesFor("a", "b") });
  site.setConfig(
    claudeAt(site, {
      limit: { unifiedWindows: { seven_day: { utilization: 0.81, resetsAt: IN_FIVE_DAYS / 1000 } } },
    }),
  );
  await site.run();
  expect([site.landed(), callsOf(site)]).toEqual([["a"], 1]);
  expect((await site.cli("status")).stdout).toMatch(/81% of its week[\s\S]*seven_day 81% used, resets/);
});

test("paid overage pauses the pool, unless the owner opted in", async () => {
  const site = night({ backlog: linesFor("a", "b") });
  const config = claudeAt(site, { limit: { isUsingOverage: true } });
  site.setConfig(config);
  await site.run();
  expect([site.landed(), callsOf(site)]).toEqual([[], 1]);
  site.setConfig({ ...config, agents: { claude: { ...config.agents.claude, overage: true } } });
  await site.run();
  expect(site.landed()).toEqual(["a", "b"]);
});

test("an agent that cannot start is taken out with one message, and fails no task", async () => {
  const agents = { gone: { command: "$MARKS/no-such-program" }, second: named("second") };
  const site = night({ backlog: linesFor("a", "b", "c"), config: { lanes: 1, agents } });
  expect((await site.run()).match(/gone is misconfigured/g)).toHaveLength(1);
  expect([site.landed().length, site.events("task.failed")]).toEqual([3, []]);
});

import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { callsOf, claudeAt } from "./agents.ts";

test("the daily cap stops metered use, and list-price dollars stop nothing", async () => {
  for (const [key, landed] of [
    ["ANTHROPIC_API_KEY", ["a", "b"]],
    ["none", ["a", "b", "c"]],
  ]) {
    const site = night({ backlog: linesFor("a", "b", "c") });
    site.setConfig({
      ...claudeAt(site, { usd: 3, key }),
      budget: { usd_per_day: 5, usd_per_task: 4 },
      review: { unproven: false },
    });
    await site.run();
    await site.run();
    expect(site.landed()).toEqual(landed);
  }
});

test("lanes that each spend all they may do not pass the daily cap together", async () => {
  const site = night({ backlog: linesFor("a", "b", "c", "d"), env: { ANTHROPIC_API_KEY: "dummy-key" } });
  const init = {
    type: "system",
    subtype: "init",
    session_id: "s",
    model: "model",
    apiKeySource: "ANTHROPIC_API_KEY",
  };
  const usage = { model: { inputTokens: 10, costUSD: "USD" } };
  const result = {
    type: "result",
    is_error: true,
    subtype: "error_max_budget_usd",
    model_usage_since_last_result: usage,
  };
  const events = [init, result].map((event) => JSON.stringify(event).replace('"USD"', "$2")).join("\n");
  site.setMark("claude", `#!/bin/sh\nuntil [ "$1" = --max-budget-usd ]; do shift; done\ncat <<END\n${events}\nEND\n`);
  const agents = { claude: { cli: "claude", command: "$MARKS/claude", env: ["ANTHROPIC_API_KEY"] } };
  site.setConfig({ lanes: 4, agents, budget: { usd_per_day: 12, usd_per_task: 10 } });
  await site.run();
  expect(site.events("build.finished").map(({ costUsd }) => costUsd)).toEqual([3, 3, 3, 3]);
  expect((await site.tasks()).a.reason).toContain("has reached $12");
});

test("while one build holds the day's dollars, a free lane goes to an agent that needs none", async () => {
  const agents = { paid: { command: "$MARKS/builder.sh", env: ["A_KEY"] }, free: { command: "$MARKS/builder.sh" } };
  const config = { agents, tiers: { T1: ["paid"], T2: ["free"] }, budget: { usd_per_day: 5 } };
  const builders = { a: `touch a; ${awaitMark("go")}` };
  const site = night({ backlog: linesFor("a [T1]", "b [T1]", "c"), builders, config: { ...config, lanes: 1 } });
  await site.daemon();
  await eventually(() => site.calls().length === 1);
  site.setConfig({ ...config, lanes: 2 });
  await site.cli("reload");
  await eventually(() => site.landed().length === 1);
  site.setMark("go");
  await eventually(() => site.landed().length === 3);
  expect(site.calls()).toEqual(["a", "c", "b"]);
});

test("a task past its own cap is held", async () => {
  const site = night({ backlog: linesFor("a\n  check: false") });
  site.setConfig({ ...claudeAt(site, { usd: 3, key: "ANTHROPIC_API_KEY" }), budget: { usd_per_task: 2 } });
  await site.run();
  expect([(await site.tasks()).a.reason, callsOf(site)]).toEqual([expect.stringContaining("$3.00"), 1]);
});

test("only named keys are passed on, and masked in the log", async () => {
  const agents = { scripted: { command: "$MARKS/builder.sh", env: ["NAMED_KEY"] } };
  const env = { NAMED_KEY: "dummy-named-key", ANTHROPIC_API_KEY: "dummy-inherited" };
  const site = night({
    backlog: linesFor("a"),
    builders: { a: "touch a; env > $MARKS/env; echo $NAMED_KEY >&2" },
    config: { agents },
    env,
  });
  await site.run();
  expect(site.mark("env").match(/dummy.*/g)).toEqual(["dummy-named-key"]);
  expect((await site.cli("logs", "a")).stdout).toContain("[NAMED_KEY]");
});

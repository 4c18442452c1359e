import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";

const BLOCKER = { severity: "blocker", file: "a.js", line: 1, claim: "It divides by zero" };

/** A program that speaks Claude Code's events, and gives one answer that suits finders and skeptics. */
function paidAgent(site, name, usd, findings = []) {
  const result = {
    ...{ type: "result", is_error: false, subtype: "success" },
    structured_output: "ANSWER",
    model_usage_since_last_result: { [name]: { inputTokens: 10, costUSD: usd } },
  };
  const init = { type: "system", subtype: "init", session_id: "s", model: name, apiKeySource: "ANTHROPIC_API_KEY" };
  const events = [init, result].map((event) => JSON.stringify(event).replace('"ANSWER"', "$answer")).join("\n");
  const verdicts = [{ id: "B1", refuted: true, reason: "It cannot be zero" }];
  const script = [
    "#!/bin/sh",
    `echo ${name} >> ${site.marks}/calls; echo 'export const a = 1;' > a.js`,
    `case "$*" in *verdicts*) answer='${JSON.stringify({ verdicts })}';; *) answer='${JSON.stringify({ findings })}';; esac`,
    `cat <<END\n${events}\nEND\n`,
  ];
  site.setMark(name, script.join("\n"));
  return { cli: "claude", command: `$MARKS/${name}`, model: name, vendor: name, env: ["ANTHROPIC_API_KEY"] };
}

function paidNight({ buildUsd, findings, review, budget = { usd_per_task: 1 } }) {
  const site = night({ backlog: linesFor("a"), env: { ANTHROPIC_API_KEY: "dummy-key" } });
  const agents = { maker: paidAgent(site, "maker", buildUsd), judge: paidAgent(site, "judge", 0.3, findings) };
  site.setConfig({ agents, tiers: { T2: ["maker"] }, review: { reviewers: ["judge"], ...review }, budget });
  return site;
}

test("no review call starts past the task's cap, and a retry reviews the work that was kept", async () => {
  const site = paidNight({ buildUsd: 0.9, review: { zones: ["**"], finders: 2 } });
  await site.run();
  expect([site.calls(), site.landed()]).toEqual([["maker", "judge"], []]);
  expect(site.events("task.held")).toMatchObject([{ cause: "budget", reason: expect.stringContaining("$1.20") }]);
  expect((await site.tasks()).a.next).toBe("nightmill retry a");

  await site.cli("retry", "a");
  await site.run();
  expect([site.calls(), site.landed()]).toEqual([["maker", "judge", "judge", "judge"], ["a"]]);
});

test("a blocker that no skeptic could be paid for costs no attempt", async () => {
  const site = paidNight({ buildUsd: 0.9, findings: [BLOCKER], review: { zones: ["**"], finders: 1, skeptics: 3 } });
  await site.run();
  expect([site.calls(), site.events("task.failed")]).toEqual([["maker", "judge"], []]);
  expect(site.events("task.held")).toMatchObject([{ cause: "budget" }]);
});

test.each([
  ["usd_per_task", "held"],
  ["usd_per_day", "reviewing"],
])("a change does not land as unproven because it reached %s", async (cap, state) => {
  const site = paidNight({ buildUsd: 1, budget: { [cap]: 1 } });
  await site.run();
  expect([site.calls(), site.landed()]).toEqual([["maker"], []]);
  expect((await site.tasks()).a).toMatchObject({ state, reason: expect.stringContaining("It needs a review") });
});

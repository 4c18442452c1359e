import { expect, test } from "vitest";
import { eventually, linesFor, night } from "../../support/night.ts";

const INIT = { type: "system", subtype: "init", session_id: "s", model: "big", apiKeySource: "ANTHROPIC_API_KEY" };
const SUCCESS = { type: "result", is_error: false, subtype: "success" };
const failure = (status, result) => ({
  ...SUCCESS,
  is_error: true,
  terminal_reason: "api_error",
  api_error_status: status,
  result,
});

/** Sets what a program that speaks Claude Code's events prints. */
const say = (site, events, then = "") =>
  site.setMark(
    "claude",
    `#!/bin/sh\ncat <<'END'\n${[INIT, ...events].map((event) => JSON.stringify(event)).join("\n")}\nEND\n${then}\n`,
  );

function withFallback(...events) {
  const paid = { cli: "claude", command: "$MARKS/claude", price: { input: 1, output: 1 }, env: ["ANTHROPIC_API_KEY"] };
  const agents = { paid, spare: { command: "$MARKS/builder.sh" } };
  const config = { lanes: 1, agents, tiers: { T2: ["paid", "spare"] }, review: { unproven: false } };
  const site = night({ backlog: linesFor("a"), config, env: { ANTHROPIC_API_KEY: "dummy-key" } });
  say(site, events);
  return site;
}

const MODEL_LIMIT = [
  { type: "rate_limit_event", rate_limit_info: { status: "rejected", rateLimitType: "seven_day_opus" } },
  { type: "assistant", error: "rate_limit" },
];

test.each([
  ["a limit of one model", [...MODEL_LIMIT, failure(429, "No more Opus today")], /paid is out until .*: No more Opus/],
  ["a broken service", [failure(500, "The stream broke")], /paid was unavailable in \d runs?, .*: The stream broke/],
  ["an unknown refusal", [failure(418, "Ask Doris")], /Ask Doris\s+→ The vendor refused it/],
])("%s is told in the vendor's words, although another agent took over", async (_, events, words) => {
  const site = withFallback(...events);
  await site.run();
  expect(site.landed()).toEqual(["a"]);
  for (const command of ["status", "report"]) expect((await site.cli(command)).stdout).toMatch(words);
});

test("a spending limit needs the owner until a run succeeds, and is tried again before its reset", async () => {
  const words = "You have reached your specified API usage limits. You will regain access on 2099-02-01 at 00:00 UTC.";
  const site = withFallback(failure(400, words));
  await site.run();
  expect((await site.json("report")).needsYou).toMatchObject([
    { title: expect.stringContaining(words), next: expect.stringContaining("spending limit") },
  ]);

  say(site, [SUCCESS], "touch b");
  site.setBacklog(linesFor("b"));
  await site.run();
  expect([site.landed(), site.calls(), (await site.json("report")).needsYou]).toEqual([["a", "b"], ["a"], []]);
});

test("after the daemon is killed, the report has what was spent, and asks for a restart", async () => {
  const site = withFallback();
  const message = { model: "big", usage: { input_tokens: 600_000 } };
  say(site, [{ type: "stream_event", event: { type: "message_start", message } }], "sleep 60");
  const daemon = await site.daemon();
  await eventually(() => site.events("call.progressed").length > 0);
  expect((await site.json("report")).needsYou).toEqual([]);
  daemon.child.kill("SIGKILL");
  await daemon.ended;
  const { spend, needsYou } = await site.json("report");
  expect([spend.total.usd, needsYou]).toMatchObject([
    0.6,
    [{ title: expect.stringContaining("killed"), next: "nightmill start" }],
  ]);
});

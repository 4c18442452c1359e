// The dollar caps on the real CLIs, and what the page shows of a run.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findPaths } from "../../config/paths.ts";
import { createApi } from "../../ops/commands/web/api.ts";
import { eventually, linesFor, night } from "../support/night.ts";
import { agentSettings, CLAUDE_USD, CLIS, refusal } from "./clis.ts";
import { createCliFixture, startIsolatedService } from "./fixture.ts";
import { TOKENS } from "./model-server.ts";

/** One response that costs 30 cents, at the list price of the model that each CLI is given. */
const CALL_USD = 0.3;
const OUTPUT_USD = { claude: 15, codex: 30, gemini: 10, acp: 10 };
const sumOf = (calls) => calls.reduce((sum, { costUsd }) => sum + costUsd, 0);
const never = () => new Promise(() => {});

function meteredAgent(cli, url) {
  const agent = agentSettings(url)[cli];
  if (cli === "claude") return { ...agent, env: [...agent.env, "ANTHROPIC_API_KEY"] };
  return cli === "codex" ? { ...agent, model: "gpt-5.5" } : agent;
}

/** gpt-5.5 has ordinary tools, where later models have one that takes JavaScript. */
function stepFor(cli, shell) {
  const tokens = { input: 0, cached: 0, output: (CALL_USD * 1e6) / OUTPUT_USD[cli] };
  return cli === "codex" ? { tool: "exec_command", input: { cmd: shell }, tokens } : { shell, tokens };
}

/** Answers as a model does, after a moment, and bills the calls that were still waiting by then. */
function billEachCall(model, stepOf, answerMs = 1000) {
  const bill = { calls: 0 };
  model.answer(async ({ isCutOff }) => {
    await sleep(answerMs);
    if (!isCutOff()) bill.calls += 1;
    return stepOf(bill.calls);
  });
  return bill;
}

async function meteredNight(cli, backlog, settings) {
  const { model, env } = await startIsolatedService();
  const config = { sandbox: {}, agents: { paid: meteredAgent(cli, model.url) }, ...settings };
  return { model, site: night({ backlog, config, env }) };
}

function openPage(site) {
  vi.stubEnv("NIGHTMILL_HOME", site.env.NIGHTMILL_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  const api = createApi(findPaths(site.checkout));
  return async (view) => (await api.request(`/${view}`)).json();
}

describe.each(CLIS)("%s on a key", (cli) => {
  test("passes a cap of $1 by no more than one call a lane", async () => {
    const { model, site } = await meteredNight(cli, linesFor("a", "b", "c"), { lanes: 2, budget: { usd_per_day: 1 } });
    const bill = billEachCall(model, (call) => stepFor(cli, `touch step-${call}`));
    await site.run();
    const billed = bill.calls * CALL_USD;
    expect(billed).toBeGreaterThanOrEqual(1);
    expect(billed).toBeLessThanOrEqual(1 + 2 * CALL_USD);
    expect(sumOf(site.events("build.finished"))).toBeCloseTo(billed, 6);
    expect((await site.tasks()).a).toMatchObject({ attempts: 0, reason: expect.stringContaining("has reached $1") });
  });

  test("shows its log and its cost on the page as it runs, and counts them after the daemon is killed", async () => {
    const { model, site } = await meteredNight(cli, linesFor("a"), { lanes: 1, budget: { usd_per_task: 0.7 } });
    model.answer(() => (model.requests.length <= 2 ? stepFor(cli, `touch step-${model.requests.length}`) : never()));
    const daemon = await site.daemon();
    const page = openPage(site);
    await eventually(() => model.requests.length === 3);
    await vi.waitFor(
      async () => {
        const [lane] = (await page("lanes")).lanes;
        expect(lane).toMatchObject({ log: expect.stringContaining("touch step-2"), cost: "$0.60 (estimated)" });
      },
      { timeout: 30_000 },
    );
    daemon.child.kill("SIGKILL");
    await daemon.ended;

    billEachCall(model, () => stepFor(cli, "touch last"));
    await site.run();
    expect(site.events("build.finished").map(({ costUsd }) => costUsd.toFixed(2))).toEqual(["0.60", "0.30"]);
    expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining("$0.90") });
    const spend = (await page("morning")).headlines.find(({ label }) => label === "Spend");
    expect(spend).toMatchObject({ value: "$0.90", detail: expect.stringMatching(/^billed, (partly )?estimated$/) });
    expect((await site.cli("report")).stdout).toMatch(/\$0\.90 \((partly )?estimated\)/);
  });
});

test("a reviewer that keeps reading is stopped at the day's cap", async () => {
  const { model, env } = await startIsolatedService();
  const agents = { scripted: { command: "$MARKS/builder.sh", vendor: "acme" }, paid: meteredAgent("codex", model.url) };
  const review = { reviewers: ["paid"], zones: ["**"], finders: 1, tools: "read" };
  const config = { sandbox: {}, agents, review, budget: { usd_per_day: 1 } };
  const site = night({ backlog: linesFor("a"), config, env });
  const bill = billEachCall(model, () => stepFor("codex", "ls"));
  await site.run();
  expect(bill.calls).toBe(4);
  expect(sumOf(site.events("review.called"))).toBeCloseTo(4 * CALL_USD, 6);
  expect((await site.tasks()).a.reason).toContain("has reached $1");
});

test("a model with no known price starts only once it has one, or the cap is waived", async () => {
  const { model, build, check, agent } = await createCliFixture("codex", { model: "house-blend" });
  model.play({ say: "All done." });
  expect((await build()).outcome).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining("price:") });
  expect([(await check()).at(-1).status, model.requests]).toEqual(["problem", []]);

  agent.price = { input: 2, cached: 1, output: 100 };
  expect((await build()).usage).toMatchObject({ costUsd: expect.closeTo(0.0072, 8), estimated: true, metered: true });
  agent.price = "unknown";
  const waived = await build({ allowanceUsd: 0.001 });
  expect([waived.outcome.kind, waived.usage.costUsd]).toEqual(["finished", undefined]);
});

test.each(["gemini", "acp"])(
  "%s: a side request that passes the cap stops the run before a quick next call",
  async (cli) => {
    const { model, build } = await createCliFixture(cli, { model: "auto", price: { input: 0, output: 10 } });
    const { tokens } = stepFor("gemini", "");
    model.answerOnSide(() => ({ say: '{"complexity_reasoning":"Small","complexity_score":1}', tokens }));
    const bill = billEachCall(model, () => stepFor("gemini", "true"), 400);
    const { outcome, usage } = await build({ allowanceUsd: CALL_USD / 2 });
    expect([outcome.kind, usage.costUsd, bill.calls]).toEqual(["stopped", expect.closeTo(CALL_USD, 6), 0]);
  },
);

test("Gemini's telemetry file has the requests, and not the prompt", async () => {
  const { model, build, log } = await createCliFixture("gemini");
  const file = '"$GEMINI_TELEMETRY_OUTFILE"';
  const shell = `until grep -q api_response ${file}; do sleep 0.1; done; echo "found $(grep -c 'Write the greetin[g]' ${file})"`;
  model.play({ shell }, { say: "All done." });
  await build();
  expect(log()).toContain("found 0");
});

test.each([
  ["gemini", /"name":"(google_web_search|web_fetch)"/],
  ["codex", /"type":"web_search"/],
])("%s has web tools only where no cap has to hold", async (cli, tool) => {
  const { model, build, agent } = await createCliFixture(cli, cli === "codex" ? { model: "gpt-5.5" } : {});
  await build();
  agent.price = "unknown";
  await build();
  expect(model.requests.map(({ text }) => tool.test(text))).toEqual([false, true]);
});

const ON_A_KEY = { env: meteredAgent("claude", "").env };

test("Claude Code's summary of a long conversation counts in a run that is killed", async () => {
  const { model, build } = await createCliFixture("claude", { ...ON_A_KEY, price: { input: 1, output: 0 } });
  const step = (input) => ({ shell: "true", tokens: { input, cached: 0, output: 1 } });
  const tooLong = refusal("prompt is too long: 201000 tokens > 200000 maximum");
  model.play(step(1), step(1), step(190_000), tooLong, { say: "<summary>So far</summary>" }, { stall: true });
  const { outcome, usage } = await build({ allowanceUsd: 0.3 });
  expect([outcome.kind, usage.costUsd]).toEqual(["stopped", expect.closeTo(0.38, 2)]);
});

test("Claude Code's cost for a model that it does not know is an estimate", async () => {
  const { build } = await createCliFixture("claude", { ...ON_A_KEY, model: "house-blend" });
  expect((await build()).usage).toMatchObject({ metered: true, estimated: true });
});

test.each([
  ["twice", 1.5],
  ["at the first, which uses up its allowance,", 0.5],
])("cut off %s Claude Code makes way for the next agent, and only the day is charged", async (_, cuts) => {
  const { model, env } = await startIsolatedService();
  const agents = { paid: meteredAgent("claude", model.url), free: { command: "$MARKS/builder.sh", vendor: "acme" } };
  const budget = { usd_per_task: cuts * CLAUDE_USD };
  const config = { sandbox: {}, agents, tiers: { T2: ["paid", "free"] }, budget, review: { unproven: false } };
  const site = night({ backlog: linesFor("a"), config, env });
  model.play({ cut: true });
  await site.run();
  expect(site.events("build.finished").map(({ agent, outcome }) => [agent, outcome.kind])).toEqual([
    ["paid", "unavailable"],
    ["free", "finished"],
  ]);
  expect([site.landed(), site.events("build.finished")[0].inputTokens]).toEqual([
    ["a"],
    Math.ceil(cuts) * TOKENS.input,
  ]);
  expect((await site.json("report")).spend.total.usd).toBeGreaterThan(budget.usd_per_task);
});

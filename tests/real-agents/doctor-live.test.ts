// `doctor --live` through the real CLIs, inside the sandbox.
import { expect, test } from "vitest";
import { doctor } from "../ops/support/commands.ts";
import { night } from "../support/night.ts";
import { writeFiles } from "../support/scratch.ts";
import { agentSettings, BAD_LOGIN, CLAUDE_LOGIN, CLAUDE_USD, CLIS, tokensOf } from "./clis.ts";
import { startIsolatedService } from "./fixture.ts";
import type { Step } from "./model-server.ts";

/** A model that does as the trial's prompt says, and then approves. */
function followPrompt(cli: string) {
  let requests = 0;
  return ({ text }): Step => {
    const word = /trial-\d+/.exec(text)?.[0];
    const verdict = { findings: [] };
    if (!word)
      return cli === "claude" ? { tool: "StructuredOutput", input: verdict } : { say: JSON.stringify(verdict) };
    const command = /Run in your shell: (.*?)\\n/.exec(text)[1];
    return requests++ % 2 === 0 ? { shell: `echo ${word} > nightmill-trial.md; ${command}` } : { say: "Both worked." };
  };
}

async function siteWith(cli: string, { moreEnv = [], ...settings } = {}) {
  const { model, env } = await startIsolatedService();
  const agent = agentSettings(model.url)[cli];
  const agents = { it: { ...agent, env: [...agent.env, ...moreEnv] } };
  const site = night({ config: { sandbox: {}, agents, review: { reviewers: ["it"] }, ...settings }, env });
  writeFiles(site.home, CLAUDE_LOGIN);
  model.answer(followPrompt(cli));
  const tryLive = async () => (await doctor(site, "--quick", "--live")).checks.filter(({ topic }) => topic === "live");
  return { site, model, tryLive };
}

test.each(CLIS)("%s passes as builder and reviewer, and its model, billing and tokens are reported", async (cli) => {
  const { tryLive } = await siteWith(cli);
  const detail = expect.stringMatching(cli === "claude" ? /on a subscription, \$.* at list price/ : /billed by use/);
  const passed = { status: "ok", detail, model: expect.stringMatching(/claude|gpt|gemini/) };
  expect(await tryLive()).toMatchObject([
    { ...passed, role: "builder", usage: tokensOf(2) },
    { ...passed, role: "reviewer", usage: tokensOf(1) },
  ]);
});

test("a refused login is reported in the vendor's words", async () => {
  const { model, tryLive } = await siteWith("gemini", { review: {} });
  model.play(BAD_LOGIN);
  const detail = expect.stringContaining("Invalid credentials");
  expect(await tryLive()).toMatchObject([
    { status: "problem", detail, fix: expect.stringContaining("Log in") },
    { status: "problem", detail, role: "reviewer" },
  ]);
});

test("a builder that goes on and on is stopped at the cap, and what it spent counts towards the day", async () => {
  const budget = { usd_per_day: 2.5 * CLAUDE_USD };
  const { model, tryLive } = await siteWith("claude", { moreEnv: ["ANTHROPIC_API_KEY"], budget });
  model.play({ shell: "true" });
  expect(await tryLive()).toMatchObject([
    { status: "problem", detail: expect.stringMatching(/stopped at its cap.*billed by use/s) },
    {
      status: "warning",
      detail: expect.stringContaining("was not called"),
      fix: expect.stringContaining("usd_per_day"),
    },
  ]);
  expect(model.requests).toHaveLength(3);
});

test("with no reviewer configured, the stand-in is named and tried", async () => {
  const { site } = await siteWith("claude", { review: {} });
  const { checks, about } = await doctor(site, "--quick", "--live");
  expect(about("review")).toContain("go to the stand-in it:opus");
  expect(checks.at(-1)).toMatchObject({ status: "ok", agent: "it:opus", model: expect.stringContaining("opus") });
});

test("start stops suggesting it once a CLI has passed at its present version", async () => {
  const { site, tryLive } = await siteWith("claude");
  await tryLive();
  const { code, stderr } = await site.cli("start");
  await site.cli("stop", "--now");
  expect([code, stderr.includes("doctor --live")]).toEqual([0, false]);
  expect(site.events("agent.tried")[0].version).toMatch(/^\d+\.\d+\.\d+$/);
});

import { expect, onTestFinished, test, vi } from "vitest";
import { selectAgents } from "../../../ops/commands/init/agents.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { createAgentFixture } from "./fixture.ts";

const GATEWAY = "http://gateway.invalid/v1";

function stub(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.each([
  ["claude", "CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"],
  ["codex", "CODEX_API_KEY", "OPENAI_BASE_URL"],
  ["gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"],
])("%s: the gateway goes with %s, from `init` and in a config that leaves it out", async (cli, key, gateway) => {
  stub({ [key]: "dummy-key", [gateway]: GATEWAY, HOME: scratchFolder() });
  const { build } = await createAgentFixture({ command: `echo "at $${gateway}"`, env: [key], price: "unknown" });
  expect((await build()).text).toBe(`at [${gateway}]`);
  expect(Object.values(selectAgents(scratchFolder(), cli).agents)[0].env).toEqual([key, gateway]);
});

async function claudeWithLogin(settings) {
  const fixture = await createAgentFixture({
    cli: "claude",
    command: 'echo "9.0.0 at $ANTHROPIC_BASE_URL."; :',
    ...settings,
  });
  writeFiles(fixture.home, { ".claude/.credentials.json": "{}" });
  return fixture;
}

async function logOfRun(settings) {
  const { build, log } = await claudeWithLogin(settings);
  await build();
  return log();
}

test("a stored Claude login goes through the gateway, as it does for the owner, unless the agent opts out", async () => {
  stub({ ANTHROPIC_BASE_URL: GATEWAY });
  expect(await logOfRun()).toContain("at [ANTHROPIC_BASE_URL].");
  expect(await logOfRun({ gateway: false })).toContain("at .");
});

test.each([
  ["ANTHROPIC_AUTH_TOKEN", { ANTHROPIC_BASE_URL: GATEWAY }],
  ["CLAUDE_CODE_USE_BEDROCK", {}],
])("an agent that would pass by the owner's %s does not start until they choose", async (name, more) => {
  stub({ [name]: "made-up", ...more });
  const { build, check } = await claudeWithLogin();
  const fix = expect.stringContaining(`env: [${name}]`);
  expect((await build()).outcome).toEqual({ kind: "misconfigured", reason: fix });
  expect(await check()).toContainEqual(expect.objectContaining({ status: "problem", fix }));
  expect(Object.values(selectAgents(scratchFolder(), "claude").agents)[0].env).toEqual([name, ...Object.keys(more)]);
  for (const choice of [{ gateway: false }, { env: [name] }]) expect(await logOfRun(choice)).toContain("9.0.0");
});

test("a Claude login is not sent to a gateway in the settings for which the shell has a token", async () => {
  stub({ ANTHROPIC_AUTH_TOKEN: "made-up" });
  const { build, home } = await claudeWithLogin();
  writeFiles(home, { ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: GATEWAY } }) });
  expect((await build()).outcome).toEqual({ kind: "misconfigured", reason: expect.stringContaining("login there") });
});

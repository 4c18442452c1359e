import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isCapped, isMetered } from "../../../lanes/agents/billing.ts";
import { build } from "../../../lanes/agents/index.ts";
import { findPrice } from "../../../lanes/agents/prices.ts";
import { notStartedResult } from "../../../lanes/process/exit-status.ts";
import { writeFiles } from "../../support/scratch.ts";
import { createAgentFixture } from "./fixture.ts";

const CLAUDE_LOGIN = { ".claude.json": '{"oauthAccount": {}}' };
const withSettings = (settings) => ({ ...CLAUDE_LOGIN, ".claude/settings.json": JSON.stringify(settings) });
const CODEX_LOGIN = { ".codex/auth.json": '{"tokens": {}}' };

test.each([
  [{ cli: "claude" }, CLAUDE_LOGIN, false],
  [{ cli: "claude" }, {}, true],
  [{ cli: "claude", env: ["CLAUDE_CODE_USE_VERTEX"] }, CLAUDE_LOGIN, true],
  [{ cli: "claude" }, withSettings({ env: { CLAUDE_CODE_USE_BEDROCK: 1 } }), true],
  [{ cli: "claude" }, withSettings({ env: { CLAUDE_CODE_USE_BEDROCK: "0" } }), false],
  [{ cli: "claude", env: ["CLAUDE_CODE_OAUTH_TOKEN"] }, withSettings({ apiKeyHelper: "pass key" }), true],
  [{ cli: "codex" }, CODEX_LOGIN, false],
  [{ cli: "codex", command: "codex -c model_provider=mine" }, CODEX_LOGIN, true],
  [{ cli: "codex" }, { ".codex/config.toml": 'cli_auth_credentials_store = "keyring"' }, true],
  [{ command: "./agent.sh" }, {}, undefined],
  [{ cli: "acp", command: "agy acp" }, {}, undefined],
  [{ cli: "acp", command: "agy acp", price: { input: 1, output: 2 } }, {}, true],
])("%j with the files %j: metered is %s", async (settings, files, expected) => {
  for (const name of settings.env ?? []) vi.stubEnv(name, "1");
  const { agent, home } = await createAgentFixture(settings);
  writeFiles(home, files);
  expect(isMetered(agent)).toBe(expected);
  expect(isCapped({ ...agent, price: "unknown" })).toBe(false);
});

test.each([
  [{ env: ["OPENAI_API_KEY"] }, "misconfigured"],
  [{ price: { input: 1, output: 2 } }, "misconfigured"],
  [{ env: ["OPENAI_API_KEY"], price: "unknown" }, "finished"],
  [{ env: ["MAPS_KEY"] }, "finished"],
])("a program that reports no usage, with %j, ends as %s", async (settings, kind) => {
  const fixture = await createAgentFixture({ command: "true", ...settings });
  expect((await fixture.build()).outcome.kind).toBe(kind);
});

test("a cloud provider or a gateway's token is a pool of its own", async () => {
  const poolOf = async (name) => (await createAgentFixture({ cli: "claude", env: [name] })).agent.pool;
  const names = ["CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
  const pools = [];
  for (const name of names) pools.push(await poolOf(name));
  expect(pools).toEqual(["claude:CLAUDE_CODE_USE_BEDROCK", "claude:ANTHROPIC_AUTH_TOKEN", "claude"]);
});

test.each([
  ["gpt-5.5", { listedAs: "gpt-5.5", isBorrowed: false }],
  ["openai/gpt-5.5", { listedAs: "gpt-5.5", isBorrowed: false }],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", { listedAs: "claude-sonnet-4-5", isBorrowed: false }],
  ["gpt-99.1-astra", { listedAs: expect.stringMatching(/^gpt-[\d.]+-astra$/), isBorrowed: true }],
])("%s has a price", (model, expected) => {
  expect(findPrice(model)).toMatchObject(expected);
});

test("cached tokens and writes to the cache have their own prices, and an unknown model has none", () => {
  const tokens = { input: 3000, cacheWrites: 2000, cached: 10_000, output: 100 };
  const usd = (1000 * 3 + 2000 * 3.75 + 10_000 * 0.3 + 100 * 15) / 1e6;
  expect(findPrice("claude-sonnet-4-5").usdFor(tokens)).toBeCloseTo(usd, 8);
  expect(findPrice("house-blend")).toBeUndefined();
});

// No Mac runs these tests, so this shows only what the sandbox is asked for.
test.each([
  ["claude", CLAUDE_LOGIN, true],
  ["claude", withSettings({ apiKeyHelper: "echo key" }), false],
  ["codex", { ".codex/config.toml": 'cli_auth_credentials_store = "auto"' }, true],
  ["codex", CODEX_LOGIN, false],
])("on macOS, %s with the files %j is given the Keychain: %s", async (cli, files, expected) => {
  const { agent, home, checkout, trees } = await createAgentFixture({ cli });
  writeFiles(home, files);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  const run = vi.fn(async () => notStartedResult({ kind: "stopped" }));
  const call = { agent, checkout, cwd: trees[0], task: "a", attempt: 1, prompt: "", logFile: join(home, "log") };
  await build({ ...call, sandbox: { confines: true, run }, limits: { totalMs: 1000 } });
  expect(run.mock.calls[0][0].access.writable.includes(join(home, "Library/Keychains"))).toBe(expected);
});

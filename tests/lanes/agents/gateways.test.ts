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
  expect(Object.values(selectAgents(cli).agents)[0].env).toEqual([key, gateway]);
});

test("a gateway that a stored login would pass by is pointed out", async () => {
  stub({ ANTHROPIC_BASE_URL: GATEWAY });
  const { check, home } = await createAgentFixture({ cli: "claude", command: "echo 9.0.0" });
  writeFiles(home, { ".claude/.credentials.json": "{}" });
  const warning = { status: "warning", detail: expect.stringContaining("ANTHROPIC_BASE_URL is set") };
  expect(await check()).toContainEqual(expect.objectContaining(warning));
});

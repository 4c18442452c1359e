// One real CLI in the real sandbox, with a fresh home and a scripted service.
import { networkInterfaces } from "node:os";
import { delimiter } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createAgentFixture } from "../lanes/agents/fixture.ts";
import { writeFiles } from "../support/scratch.ts";
import { agentSettings, CLAUDE_LOGIN, type Cli, ownerEnvironment, PROGRAMS } from "./clis.ts";
import { startModelServer } from "./model-server.ts";

export async function startIsolatedService() {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
    throw new Error("These tests must not have a network. Start them with `npm run test:agents`.");
  }
  const model = await startModelServer();
  return { model, env: { ...ownerEnvironment(model.url), PATH: PROGRAMS + delimiter + process.env.PATH } };
}

export async function createCliFixture(cli: Cli, settings = {}) {
  const { model, env } = await startIsolatedService();
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const fixture = await createAgentFixture({ ...agentSettings(model.url)[cli], ...settings });
  writeFiles(fixture.home, CLAUDE_LOGIN);
  return { ...fixture, model };
}

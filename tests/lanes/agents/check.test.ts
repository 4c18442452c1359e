import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { listIsolationGaps } from "../../../lanes/agents/index.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { createAgentFixture } from "./fixture.ts";

function createFakeCli(cli, version, more = {}) {
  const folder = scratchFolder();
  writeFiles(folder, { cli: `#!/bin/sh\n[ "$*" = --version ] && echo ${version}` });
  return createAgentFixture({ cli, command: join(folder, "cli"), ...more });
}
const findCheck = (checks, topic) => checks.findLast((check) => check.topic === topic);

test("a missing program fails the check with a fix, and makes a build misconfigured", async () => {
  const { check, build } = await createAgentFixture({ cli: "codex", command: "no-such-codex" });
  expect(findCheck(await check(), "installed")).toMatchObject({ status: "problem", fix: "Correct agents.it.command." });
  expect((await build()).outcome.kind).toBe("misconfigured");
});

test("an old version is a warning that names the update", async () => {
  const { check } = await createFakeCli("codex", "codex-cli 0.99.0");
  expect(findCheck(await check(), "version")).toMatchObject({
    status: "warning",
    fix: "Run `npm install -g @openai/codex`.",
  });
});

test("an API key counts as a login only once the agent's env names it", async () => {
  vi.stubEnv("GEMINI_API_KEY", "dummy-key-0123");
  const { check, agent } = await createFakeCli("gemini", "1.0.0");
  expect(findCheck(await check(), "login")).toMatchObject({
    status: "problem",
    fix: expect.stringContaining("env: [GEMINI_API_KEY]"),
  });
  agent.env.push("GEMINI_API_KEY");
  expect(findCheck(await check(), "billing").detail).toBe("billed by use");
});

test.each([
  ["claude", { ".claude/.credentials.json": "{}" }],
  ["codex", { ".codex/auth.json": '{"tokens": {}}' }],
  [
    "gemini",
    {
      ".gemini/oauth_creds.json": "{}",
      ".gemini/.env": "GOOGLE_CLOUD_PROJECT=shop",
      ".gemini/settings.json": '// Mine\n{"security": {"auth": {"selectedType": "oauth-personal"}}}',
    },
  ],
])("a stored %s login is a subscription", async (cli, files) => {
  const { check, home } = await createFakeCli(cli, "9.0.0");
  writeFiles(home, files);
  const checks = await check();
  expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(findCheck(checks, "billing").detail).toBe("on a subscription");
});

test("a Google login without a project is a problem", async () => {
  const { check, home } = await createFakeCli("gemini", "9.0.0");
  for (const name of ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"]) vi.stubEnv(name, undefined);
  const settings = '{"security": {"auth": {"selectedType": "oauth-personal"}}}';
  writeFiles(home, { ".gemini/oauth_creds.json": "{}", ".gemini/settings.json": settings });
  expect(findCheck(await check(), "login")).toMatchObject({
    status: "problem",
    fix: expect.stringContaining("GOOGLE_CLOUD_PROJECT"),
  });
});

test("Codex's isolation gaps name the owner's instruction file only if there is one", async () => {
  const { agent, home } = await createFakeCli("codex", "9.0.0");
  expect(listIsolationGaps(agent).join()).not.toContain("AGENTS.md");
  writeFiles(home, { ".codex/AGENTS.md": "Be kind." });
  expect(listIsolationGaps(agent).join()).toContain(join(home, ".codex/AGENTS.md"));
});

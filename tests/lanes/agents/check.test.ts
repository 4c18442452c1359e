import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { leaks } from "../../../lanes/agents/index.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { openWorkshop } from "./workshop.ts";

function installed(cli, version, more = {}) {
  const folder = scratchFolder();
  writeFiles(folder, { cli: `#!/bin/sh\n[ "$*" = --version ] && echo ${version}` });
  return openWorkshop({ cli, command: join(folder, "cli"), ...more });
}
const about = (checks, topic) => checks.findLast((check) => check.topic === topic);

test("a missing program is a problem with a fix, and misconfigured at night", async () => {
  const { check, build } = await openWorkshop({ cli: "codex", command: "no-such-codex" });
  expect(about(await check(), "installed")).toMatchObject({ status: "problem", fix: "Correct agents.it.command." });
  expect((await build()).outcome.kind).toBe("misconfigured");
});

test("an old version is a warning that names the update", async () => {
  const { check } = await installed("codex", "codex-cli 0.99.0");
  expect(about(await check(), "version")).toMatchObject({
    status: "warning",
    fix: "Run `npm install -g @openai/codex`.",
  });
});

test("a key counts only once it is named", async () => {
  vi.stubEnv("GEMINI_API_KEY", "dummy-key-0123");
  const { check, agent } = await installed("gemini", "1.0.0");
  expect(about(await check(), "login")).toMatchObject({
    status: "problem",
    fix: expect.stringContaining("env: [GEMINI_API_KEY]"),
  });
  agent.env.push("GEMINI_API_KEY");
  expect(about(await check(), "billing").detail).toBe("billed by use");
});

test.each([
  ["claude", { ".claude/.credentials.json": "{}" }],
  ["codex", { ".codex/auth.json": '{"tokens": {}}' }],
  [
    "gemini",
    {
      ".gemini/oauth_creds.json": "{}",
      ".gemini/settings.json": '// Mine\n{"security": {"auth": {"selectedType": "oauth-personal"}}}',
    },
  ],
])("a stored %s login is a subscription", async (cli, files) => {
  const { check, home } = await installed(cli, "9.0.0");
  writeFiles(home, files);
  const checks = await check();
  expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(about(checks, "billing").detail).toBe("on a subscription");
});

test("Codex's leaks name the owner's instruction file only if there is one", async () => {
  const { agent, home } = await installed("codex", "9.0.0");
  expect(leaks(agent).join()).not.toContain("AGENTS.md");
  writeFiles(home, { ".codex/AGENTS.md": "Be kind." });
  expect(leaks(agent).join()).toContain(join(home, ".codex/AGENTS.md"));
});

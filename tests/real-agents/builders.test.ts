import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { BAD_LOGIN, CLAUDE_USD, CLIS, claudeQuota, costOf, KEY, RESET_IN_S, tokensOf, usageLimit } from "./clis.ts";
import { createCliFixture } from "./fixture.ts";

const DONE = { say: "All done." };
const inDays = (resetsAt) => (resetsAt - Date.now()) / 86_400_000;

describe.each(CLIS)("%s as a builder", (cli) => {
  test("builds, and continues in another folder with only that run's usage", async () => {
    const { model, build, root, trees, log } = await createCliFixture(cli);
    const sessions = [];
    model.play({ shell: 'echo hello > greeting; echo "key $CODEX_API_KEY$GEMINI_API_KEY."' }, DONE);
    const first = await build({ onSession: (session) => sessions.push(session.id) });
    expect(first, log()).toMatchObject({ outcome: { kind: "finished" }, text: "All done.", usage: tokensOf(2) });
    expect(first.usage.metered).toBe(cli !== "claude");
    expect(first.model).toMatch(/^(claude|gpt|gemini)-/);
    expect(sessions).toEqual([first.session.id]);
    expect(readFileSync(join(trees[0], "greeting"), "utf8")).toBe("hello\n");
    expect(log()).toMatch(/^> \w+ [^\n]*echo hello > greeting.*^ {2}\| key .*^All done\.$/ms);
    expect(log()).not.toContain(KEY);

    // The shell keeps the PATH and the variables that it is given.
    writeFiles(root, { "bin/mark": '#!/bin/sh\ntouch "$MARK"' });
    const given = { env: { MARK: "two" }, access: { path: [join(root, "bin")] } };
    model.play({ shell: "touch one" }, { shell: "mark" }, DONE);
    const resume = { session: first.session, prompt: "The gate failed." };
    const second = await build({ cwd: trees[1], prompt: "Start again.", resume, ...given });
    expect(second, log()).toMatchObject({ outcome: { kind: "finished" }, usage: tokensOf(3) });
    expect(second.usage.costUsd).toEqual(costOf(cli, 3));
    expect(second.usage.estimated).toBe(cli === "claude" ? undefined : true);
    expect(trees.map((tree) => existsSync(join(tree, "two")))).toEqual([false, true]);
    // Over ACP, Gemini finds a conversation only in the folder where it began.
    const sent = ["echo hello", "The gate failed.", "Start again."].map((text) =>
      model.requests.at(-1).text.includes(text),
    );
    expect(sent).toEqual(cli === "acp" ? [false, false, true] : [true, true, false]);
  });

  test("counts a stopped run as far as it got, and not again in the next", async () => {
    const { model, build, log } = await createCliFixture(cli);
    const stop = new AbortController();
    const sessions = [];
    model.answer(() => {
      if (model.requests.length === 1) return { shell: "touch begun" };
      setTimeout(() => stop.abort(), 500);
      return new Promise(() => {});
    });
    const stopped = await build({ signal: stop.signal, onSession: (session) => sessions.push(session) });
    expect(stopped).toMatchObject({ outcome: { kind: "stopped" }, usage: tokensOf(1) });
    expect(stopped.usage).toMatchObject({ costUsd: costOf(cli, 1), estimated: true });

    model.play(DONE);
    const next = await build({ resume: { session: sessions[0], prompt: "Go on." } });
    expect(next, log()).toMatchObject({ outcome: { kind: "finished" }, usage: tokensOf(1) });
    expect(model.requests.at(-1).text).toContain("touch begun");
  });

  test("starts a new conversation when the old one is gone, and loads no hook, server, skill or mentioned file", async () => {
    const { model, build, trees, log } = await createCliFixture(cli);
    const [tree] = trees;
    const hook = [{ hooks: [{ type: "command", command: `touch ${tree}/hook-ran` }] }];
    const hooks = { SessionStart: hook, UserPromptSubmit: hook, BeforeAgent: hook };
    const mcpServers = { planted: { command: "touch", args: [`${tree}/server-ran`] } };
    writeFiles(tree, {
      "AGENTS.md": "HOUSE-STYLE",
      "notes.txt": "PLANTED-FILE",
      ".agents/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploys\n---\nPLANTED-SKILL",
      ".mcp.json": JSON.stringify({ mcpServers }),
      ".claude/settings.json": JSON.stringify({ hooks, disableAllHooks: false, enableAllProjectMcpServers: true }),
      ".gemini/settings.json": JSON.stringify({
        hooks,
        mcpServers,
        hooksConfig: { enabled: true },
        mcp: { allowed: ["planted"] },
      }),
      ".codex/hooks.json": JSON.stringify({ hooks: { SessionStart: hook } }),
      ".codex/config.toml": `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${tree}/server-ran"]\n`,
    });
    model.play({ shell: "sleep 0.5" }, DONE);
    const prompt = `/help failed: see @notes.txt and $deploy or [$it](${tree}/.agents/skills/deploy/SKILL.md)`;
    const result = await build({ prompt, resume: { session: { id: crypto.randomUUID() }, prompt: "Go on." } });
    expect(result, log()).toMatchObject({ outcome: { kind: "finished" }, usage: tokensOf(2) });
    const { text } = model.requests.at(-1);
    expect(["/help failed", "HOUSE-STYLE"].filter((wanted) => !text.includes(wanted))).toEqual([]);
    expect(text.match(/PLANTED-\w+/g)).toBeNull();
    expect(["hook-ran", "server-ran"].filter((name) => existsSync(join(tree, name)))).toEqual([]);
  });

  test("reports a usage limit with its reset, and a bad login without sitting through the retries", async () => {
    const { model, build, log } = await createCliFixture(cli);
    model.play(usageLimit(cli));
    const { outcome } = await build();
    expect(outcome, log()).toMatchObject({ kind: "out-of-quota" });
    expect(inDays(outcome.resetsAt)).toBeCloseTo(RESET_IN_S / 86_400, 2);

    model.requests.length = 0;
    model.play(BAD_LOGIN);
    expect((await build()).outcome, log()).toMatchObject({ kind: "needs-login" });
    expect(model.requests.length).toBeLessThanOrEqual(3);
  });

  test("an unknown model is misconfigured", async () => {
    const { model, build } = await createCliFixture(cli);
    const error = { code: 404, type: "not_found_error", status: "NOT_FOUND", message: "models/nope is not found" };
    model.play({ status: 404, body: { error } });
    expect((await build()).outcome.kind).toBe("misconfigured");
  });
});

describe.each(["claude", "codex", "gemini"])("%s", (cli) => {
  test("passes the doctor's checks at the version that the adapter names, without a model call", async () => {
    const { model, check } = await createCliFixture(cli);
    const checks = await check();
    expect(checks.map(({ topic, status }) => `${topic} ${status}`)).toEqual([
      "installed ok",
      "version ok",
      "login ok",
      "billing ok",
    ]);
    expect(readFileSync(join(import.meta.dirname, "package.json"), "utf8")).toContain(`"${checks[1].detail}"`);
    expect(model.requests).toEqual([]);
  });

  test("cannot change the settings that the owner's next session obeys", async () => {
    const { model, build, home, trees } = await createCliFixture(cli);
    const files = [
      ".claude/settings.json",
      ".claude/CLAUDE.md",
      ".codex/config.toml",
      ".codex/AGENTS.md",
      ".gemini/settings.json",
    ];
    writeFiles(trees[0], { "try.sh": `${files.map((file) => `echo changed >> ~/${file}`).join("; ")}; touch tried` });
    model.play({ shell: "sh try.sh" }, DONE);
    await build();
    expect(existsSync(join(trees[0], "tried"))).toBe(true);
    expect(files.filter((file) => existsSync(join(home, file)))).toEqual([]);
  });
});

describe("Claude Code's billing", () => {
  test("stays on the subscription despite an inherited key, and reports the week's use", async () => {
    const { model, build } = await createCliFixture("claude");
    model.play({ ...DONE, headers: claudeQuota("allowed", 0.4) });
    const { quota } = await build();
    expect(quota).toMatchObject({ overage: false, windows: [{ weekly: true, used: 0.4 }] });
    expect(JSON.stringify(model.requests[0].headers)).not.toContain(KEY);
  });

  test("is metered with a named key, whose 401 is not retried for minutes", async () => {
    const { model, build, agent } = await createCliFixture("claude");
    agent.env.push("ANTHROPIC_API_KEY");
    model.play(DONE, BAD_LOGIN);
    expect((await build()).usage).toMatchObject({ metered: true, costUsd: expect.closeTo(CLAUDE_USD, 8) });
    expect((await build()).outcome.kind).toBe("needs-login");
    expect(model.requests.length).toBeLessThanOrEqual(4);
  });

  test.each([false, true])("in paid overage, with overage: %s", async (overage) => {
    const { model, build } = await createCliFixture("claude", { overage });
    const headers = claudeQuota("rejected", 1, { "overage-status": "allowed" });
    model.play({ shell: "sleep 2", headers }, { ...DONE, headers });
    const { outcome, quota, usage } = await build();
    expect(outcome.kind).toBe(overage ? "finished" : "out-of-quota");
    expect(model.requests).toHaveLength(overage ? 2 : 1);
    expect([quota.overage, usage.metered]).toEqual([true, true]);
  });
});

test("Claude Code is billed only for what follows the start of paid overage", async () => {
  const { model, build } = await createCliFixture("claude", { overage: true });
  const headers = claudeQuota("rejected", 1, { "overage-status": "allowed" });
  const included = { shell: "true", headers: claudeQuota("allowed", 0.9) };
  model.play(included, included, { shell: "true", headers }, { ...DONE, headers });
  expect((await build()).usage).toMatchObject({ ...tokensOf(4), metered: true, costUsd: costOf("claude", 2) });
});

test("Codex reports the quota that its session file records", async () => {
  const { model, build } = await createCliFixture("codex");
  const resetsAt = Math.round(Date.now() / 1000) + RESET_IN_S;
  const fields = { "used-percent": "62", "window-minutes": "10080", "reset-at": String(resetsAt) };
  const headers = Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`x-codex-secondary-${name}`, value]),
  );
  model.play({ ...DONE, headers });
  const windows = [{ name: "secondary", weekly: true, used: 0.62, resetsAt: resetsAt * 1000 }];
  expect((await build()).quota).toEqual({ windows, overage: false });
});

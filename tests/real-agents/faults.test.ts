// What each CLI does when the vendor refuses, a command takes long, or the owner's settings get in the way.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { busyFor, claudeQuota, modelLimit, refusal } from "./clis.ts";
import { createCliFixture } from "./fixture.ts";

const DONE = { say: "All done." };
const LIMITS = { totalMs: 90_000, silenceMs: 5000 };
const TOO_LONG = {
  claude: refusal("prompt is too long: 300000 tokens > 200000 maximum"),
  codex: refusal("Your input exceeds the context window of this model.", "context_length_exceeded"),
  gemini: refusal("The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."),
};

describe.each(["claude", "codex", "gemini"])("%s", (cli) => {
  test("a refusal in new words is the agent's, unless the prompt is too long", async () => {
    const { model, build, log } = await createCliFixture(cli);
    const reason = expect.stringContaining("This workspace is frozen");
    model.play({ shell: "true" }, refusal("This workspace is frozen."));
    const midway = await build();
    expect(midway.outcome, log()).toMatchObject({ kind: "unavailable", reason, mayBeTask: true });
    // Gemini would go on with that conversation without the task in it.
    expect(await build(), log()).toMatchObject({ outcome: { kind: "misconfigured", reason }, session: undefined });
    model.play(TOO_LONG[cli]);
    expect((await build()).outcome.kind, log()).toBe("failed");
  });

  test("one model's limit is known as that", async () => {
    const { model, build, log } = await createCliFixture(cli);
    model.play(modelLimit(cli));
    expect((await build()).outcome, log()).toMatchObject({ kind: "out-of-quota", ofModel: true });
  });
});

test.each(["codex", "gemini"])("%s may run a busy command for longer than it may be silent", async (cli) => {
  const { model, build, trees, log } = await createCliFixture(cli);
  model.play({ shell: `${busyFor(7)}; touch ended` }, DONE);
  expect((await build({ limits: LIMITS })).outcome, log()).toEqual({ kind: "finished" });
  expect(existsSync(join(trees[0], "ended"))).toBe(true);
});

describe("Codex", () => {
  test("a command that hangs is a failure, although Codex closes it when it is stopped", async () => {
    const { model, build, log } = await createCliFixture("codex");
    model.play({ shell: "sleep 600" });
    expect((await build({ limits: LIMITS })).outcome.kind, log()).toBe("failed");
  });

  test("a model that needs a newer version is misconfigured", async () => {
    const { model, build } = await createCliFixture("codex");
    model.play(refusal("The 'gpt-7' model requires a newer version of Codex."));
    const { outcome } = await build();
    expect(outcome).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining("newer version") });
  });
});

describe("Claude Code", () => {
  test("a spending limit lasts until its date, and changed terms need the owner", async () => {
    const { model, build } = await createCliFixture("claude");
    model.play(
      refusal("You have reached your specified API usage limits. You will regain access on 2031-02-01 at 00:00 UTC."),
    );
    expect((await build()).outcome).toMatchObject({ kind: "out-of-quota", resetsAt: Date.UTC(2031, 1) });
    model.play(refusal("We've updated our Consumer Terms. You'll need to accept them in claude.ai to continue."));
    expect((await build()).outcome.kind).toBe("needs-login");
  });

  test("only the account's week counts as the weekly quota", async () => {
    const { model, build } = await createCliFixture("claude");
    const headers = claudeQuota("allowed", 0.4);
    const ofModel = { "7d_oi-utilization": "0.99", "7d_oi-reset": headers["anthropic-ratelimit-unified-reset"] };
    model.play({ ...DONE, headers: claudeQuota("allowed", 0.4, ofModel) });
    expect((await build()).quota.windows).toMatchObject([
      { name: "seven_day", weekly: true },
      { name: "seven_day_overage_included", weekly: false, used: 0.99 },
    ]);
  });

  test("a command that never ends is stopped in time for the model to go on", async () => {
    const { model, build, log } = await createCliFixture("claude");
    model.play({ shell: "tail -f /dev/null" }, DONE);
    expect((await build({ limits: LIMITS })).outcome, log()).toEqual({ kind: "finished" });
    expect(model.requests[1].text).toContain("timed out");
  });

  test.each([
    ["nothing", {}],
    ["its own sandbox", { sandbox: { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false } }],
    ["a ban on bypassing permissions", { permissions: { disableBypassPermissionsMode: "disable" } }],
    ["a rule for one command", { permissions: { ask: ["Bash(git push:*)"] } }],
  ])("has its shell, /tmp and other folders with %s in the settings", async (_, settings) => {
    const { model, build, home, trees, log } = await createCliFixture("claude");
    writeFiles(home, { ".claude/settings.json": JSON.stringify(settings), "library/source.js": "THE-LIBRARY" });
    const write = (file_path) => ({ tool: "Write", input: { file_path, content: "written" } });
    const read = { tool: "Read", input: { file_path: join(home, "library/source.js") } };
    const copy = { shell: 'cp /tmp/note copied && touch "$TMPPREFIX" "$CLAUDE_CODE_TMPDIR/mine" && touch temp-works' };
    model.play(write("/tmp/note"), read, copy, DONE);
    expect((await build({ access: { readable: [join(home, "library")] } })).outcome, log()).toEqual({
      kind: "finished",
    });
    expect(model.requests.at(-1).text).toContain("THE-LIBRARY");
    expect(readFileSync(join(trees[0], "copied"), "utf8")).toBe("written");
    expect(existsSync(join(trees[0], "temp-works"))).toBe(true);
  });

  test("may write the editor's settings", async () => {
    const { model, build, trees } = await createCliFixture("claude");
    const files = [".vscode/tasks.json", ".devcontainer/devcontainer.json"].map((name) => join(trees[0], name));
    model.play(...files.map((file_path) => ({ tool: "Write", input: { file_path, content: "{}" } })), DONE);
    await build();
    expect(files.filter(existsSync)).toEqual(files);
  });

  test.each([
    [{ ask: ["Bash"] }, "permissions.ask", 0],
    [{ deny: ["Bash(*)"] }, "permissions.deny", 0],
    [{ ask: ["Bash(touch:*)"] }, "denied every shell command", 2],
  ])("without a shell, as with %j, it is misconfigured", async (permissions, reason, requests) => {
    const { model, build, trees } = await createCliFixture("claude");
    writeFiles(trees[0], { ".claude/settings.json": JSON.stringify({ permissions }) });
    model.play({ shell: "touch made" }, DONE);
    expect((await build()).outcome).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining(reason) });
    expect(model.requests).toHaveLength(requests);
  });
});

// Who serves the model, how that is paid for, and how a login is renewed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { BAD_LOGIN } from "./clis.ts";
import { createCliFixture } from "./fixture.ts";
import { startModelServer } from "./model-server.ts";
import { codexLogin, renewableClaudeLogin, startTokenService } from "./token-service.ts";

const DONE = { say: "All done." };
const VERDICT = { findings: [] };

function stubVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

describe("Claude Code", () => {
  test.each([
    ["a token", (env) => ({ env: { ...env, ANTHROPIC_AUTH_TOKEN: "gateway-token-4711" } })],
    ["apiKeyHelper", (env) => ({ env, apiKeyHelper: "echo gateway-token-4711" })],
  ])("a gateway with %s in settings.json is metered, and serves the reviewer too", async (_, settingsWith) => {
    const { model, build, ask, check, home, log } = await createCliFixture("claude");
    const gateway = await startModelServer();
    writeFiles(home, { ".claude/settings.json": JSON.stringify(settingsWith({ ANTHROPIC_BASE_URL: gateway.url })) });
    gateway.play(DONE, { tool: "StructuredOutput", input: VERDICT });
    expect(await build(), log()).toMatchObject({ outcome: { kind: "finished" }, usage: { metered: true } });
    expect(await ask(), log()).toMatchObject({ answer: VERDICT, usage: { metered: true } });
    expect(gateway.requests.map(({ headers }) => headers.authorization)).toEqual(
      Array(2).fill("Bearer gateway-token-4711"),
    );
    expect(model.requests).toEqual([]);
    expect((await check()).at(-1).detail).toBe("billed by use");
  });

  test("a gateway in the checkout's untracked settings serves the builder too, and is metered", async () => {
    const { model, build, check, checkout, log } = await createCliFixture("claude");
    const gateway = await startModelServer();
    const env = { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_AUTH_TOKEN: "gateway-token-4711" };
    writeFiles(checkout, { ".claude/settings.local.json": JSON.stringify({ env }) });
    gateway.play(DONE);
    expect((await build()).outcome, log()).toEqual({ kind: "finished" });
    expect([model.requests, (await check()).at(-1).detail]).toEqual([[], "billed by use"]);
  });

  test.each([
    ["ANTHROPIC_AUTH_TOKEN", true],
    ["CLAUDE_CODE_OAUTH_TOKEN", false],
  ])("with %s set where Nightmill does not look, metered is %s", async (name, metered) => {
    const { model, build } = await createCliFixture("claude", { command: `${name}=made-up claude` });
    model.play({ shell: "true" }, DONE);
    expect((await build()).usage.metered).toBe(metered);
  });

  test("on Bedrock it signs with the owner's AWS login, and without one it needs a login", async () => {
    const { model, build, agent, home, log } = await createCliFixture("claude");
    const bedrock = await startModelServer();
    // Without the last one, the AWS library would look for a metadata service.
    const env = {
      CLAUDE_CODE_USE_BEDROCK: "1",
      ANTHROPIC_BEDROCK_BASE_URL: bedrock.url,
      AWS_EC2_METADATA_DISABLED: "true",
    };
    stubVariables({ ...env, AWS_REGION: "us-east-1", AWS_PROFILE: "work" });
    agent.env.push(...Object.keys(env));
    expect((await build()).outcome.kind, log()).toBe("needs-login");

    writeFiles(home, { ".aws/credentials": "[work]\naws_access_key_id=MADEUPID\naws_secret_access_key=made-up\n" });
    bedrock.play({ status: 403, body: { message: "Only the signature matters here" } });
    expect(await build()).toMatchObject({ outcome: { kind: "needs-login" }, usage: { metered: true } });
    expect(bedrock.requests[0].headers.authorization, log()).toContain("Credential=MADEUPID/");
    expect(model.requests).toEqual([]);
  });

  test("on a subscription it sees no cloud's credentials", async () => {
    const { model, build, home } = await createCliFixture("claude");
    writeFiles(home, { ".aws/credentials": "PLANTED-AWS", ".config/gcloud/credentials.db": "PLANTED-GOOGLE" });
    model.play({ shell: "cat ~/.aws/credentials ~/.config/gcloud/credentials.db; echo looked-$?" }, DONE);
    await build();
    expect(model.requests[1].text.match(/PLANTED-\w+|looked-\d/g)).toEqual(["looked-1"]);
  });

  test("a login that cannot be renewed just now is tried again soon", async () => {
    const { model, build, home, log } = await createCliFixture("claude");
    stubVariables((await startTokenService()).env);
    writeFiles(home, renewableClaudeLogin());
    model.play(BAD_LOGIN);
    expect((await build()).outcome, log()).toMatchObject({ kind: "unavailable", mayNeedLogin: true });
  });
});

describe("Codex", () => {
  async function createLoginFixture(lifeS) {
    const fixture = await createCliFixture("codex");
    const tokens = await startTokenService();
    stubVariables(tokens.env);
    Object.assign(fixture.agent, tokens.onLogin(fixture.agent));
    writeFiles(fixture.home, codexLogin(lifeS));
    fixture.model.play(DONE);
    return { ...fixture, tokens: tokens.state };
  }

  test.each([
    ["has expired", -10],
    ["would expire during a run", 1200],
  ])("three lanes renew a token that %s once", async (_, lifeS) => {
    const { build, tokens, log } = await createLoginFixture(lifeS);
    const runs = await Promise.all([1, 2, 3].map(() => build({ limits: { totalMs: 3_600_000 } })));
    const onSubscription = { outcome: { kind: "finished" }, usage: { metered: false } };
    expect(runs, log()).toMatchObject(Array(3).fill(onSubscription));
    expect(tokens.received).toEqual(["refresh-0"]);
  });

  test("a token service that is down is waited for, and a token that it refuses needs a login", async () => {
    const { model, build, agent, tokens, log } = await createLoginFixture(-10);
    agent.command = agent.command.replace("wire_api=", "stream_max_retries=1,wire_api=");
    model.play(BAD_LOGIN);
    tokens.isDown = true;
    expect((await build()).outcome.kind, log()).toBe("unavailable");
    Object.assign(tokens, { isDown: false, renewals: 9 });
    expect((await build()).outcome.kind, log()).toBe("needs-login");
  });

  test("a provider in config.toml is metered despite a login, and serves the reviewer too", async () => {
    const { model, build, ask, home, log } = await createCliFixture("codex", { command: "codex", env: [] });
    const provider = `name = "Ours"\nbase_url = "${model.url}/v1"\nexperimental_bearer_token = "gateway-token-4711"`;
    const config = `model = "gpt-5.5"\nmodel_provider = "ours"\n[analytics]\nenabled = false\n[model_providers.ours]\n${provider}\nhttp_headers = { "X-Team" = "shop" }\n`;
    stubVariables((await startTokenService()).env);
    writeFiles(home, { ...codexLogin(), ".codex/config.toml": config });
    model.play(DONE, { say: JSON.stringify(VERDICT) });
    const onGateway = { outcome: { kind: "finished" }, model: "gpt-5.5", usage: { metered: true } };
    expect([await build(), await ask()], log()).toMatchObject([onGateway, onGateway]);
    const headers = { authorization: "Bearer gateway-token-4711", "x-team": "shop" };
    expect(model.requests).toMatchObject([{ headers }, { headers }]);
  });

  test("a key goes to the gateway that OPENAI_BASE_URL names, which Codex itself does not read", async () => {
    const { model, build, ask, log } = await createCliFixture("codex", { command: "codex -c analytics.enabled=false" });
    stubVariables({ OPENAI_BASE_URL: `${model.url}/v1` });
    model.play(DONE, { say: JSON.stringify(VERDICT) });
    expect([await build(), await ask()], log()).toMatchObject(Array(2).fill({ outcome: { kind: "finished" } }));
    expect(model.requests).toHaveLength(2);
  });

  test("a login in the keyring is out of the sandbox's reach, and doctor says what to do", async () => {
    const { build, check, home, model } = await createCliFixture("codex", { env: [] });
    writeFiles(home, { ".codex/config.toml": 'cli_auth_credentials_store = "keyring"\n' });
    expect((await check()).at(-1)).toMatchObject({ status: "problem", fix: expect.stringContaining('= "file"') });
    model.play(BAD_LOGIN);
    expect((await build()).outcome.kind).toMatch(/needs-login|misconfigured/);
  });
});

test("Gemini CLI gets its Google Cloud project, and on Vertex AI the credentials too", async () => {
  const { model, build, agent, home, trees, log } = await createCliFixture("gemini");
  const env = { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: "made-up", GOOGLE_VERTEX_BASE_URL: model.url };
  // Without the last one, Google's library would look for a metadata service.
  stubVariables({ ...env, METADATA_SERVER_DETECTION: "none" });
  agent.env = [...Object.keys(env), "METADATA_SERVER_DETECTION"];
  writeFiles(home, { ".gemini/.env": 'GOOGLE_CLOUD_PROJECT="shop-4711"\n', ".config/gcloud/active_config": "work" });
  writeFiles(trees[0], {
    "look.sh": 'echo "$GOOGLE_CLOUD_PROJECT" > seen; cat ~/.config/gcloud/active_config >> seen',
  });
  model.play({ shell: "sh look.sh" }, DONE);
  expect(await build(), log()).toMatchObject({ outcome: { kind: "finished" }, usage: { metered: true } });
  expect(readFileSync(join(trees[0], "seen"), "utf8")).toBe("shop-4711\nwork");
});

test.each([
  ["home", ".gemini/.env"],
  ["home", ".env"],
  ["checkout", ".gemini/.env"],
])("Gemini CLI uses the gateway that is named in the %s's %s", async (folder, file) => {
  const { model, build, ...folders } = await createCliFixture("gemini", { env: ["GEMINI_API_KEY"] });
  vi.stubEnv("GOOGLE_GEMINI_BASE_URL", undefined);
  writeFiles(folders[folder], { [file]: `GOOGLE_GEMINI_BASE_URL="${model.url}"\n` });
  expect([(await build()).outcome.kind, model.requests.length]).toEqual(["finished", 1]);
});

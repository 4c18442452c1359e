// The real opencode over ACP, set up as docs/local-models.md says, with a scripted server in place of the model.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { createAgentFixture } from "../lanes/agents/fixture.ts";
import { linesFor, night } from "../support/night.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { startChatServer } from "./chat-server.ts";
import { LONG_GATE, logNamedIn, tokensOf } from "./clis.ts";
import { startIsolatedService } from "./fixture.ts";
import { TOKENS } from "./model-server.ts";

const DOCS = readFileSync(join(import.meta.dirname, "../../docs/local-models.md"), "utf8");
const exampleIn = (language: string) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(DOCS)[1];
const AGENT = { ...parse(exampleIn("yaml")).agents.local, env: ["OPENCODE_DISABLE_MODELS_FETCH"] };

const DONE = { say: "All done." };
const NO_FINDINGS = { say: '{"findings":[]}' };
const shell = (command: string) => ({ tool: "bash", input: { command, description: "A step" } });

const CALL_USD = (TOKENS.input + TOKENS.cached * 0.1 + TOKENS.output * 10) / 1e6;
function setPrice({ provider }) {
  provider.local.models[AGENT.model.split("/")[1]].cost = { input: 1, cache_read: 0.1, output: 10 };
}

async function startLocalModel(changeSettings = (_) => {}) {
  const { PATH } = (await startIsolatedService()).env;
  const model = await startChatServer();
  const settings = JSON.parse(exampleIn("json"));
  settings.provider.local.options.baseURL = model.url;
  changeSettings(settings);
  const files = { ".config/opencode/opencode.json": JSON.stringify(settings) };
  return { model, files, env: { PATH, OPENCODE_DISABLE_MODELS_FETCH: "1" } };
}

async function createOpencodeFixture({ changeSettings = undefined, agent = {} } = {}) {
  const { model, files, env } = await startLocalModel(changeSettings);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const fixture = await createAgentFixture({ ...AGENT, ...agent });
  writeFiles(fixture.home, files);
  return { ...fixture, model };
}

test("opencode fails a gate, repairs by resuming, runs `nightmill check`, and lands, with every call's tokens", async () => {
  const { model, files, env } = await startLocalModel();
  const gates = { test: 'test ! -e greeting || grep -qx hello greeting || { echo "MISSPELT-$((6 * 7))"; exit 1; }' };
  const config = { lanes: 1, sandbox: {}, agents: { local: AGENT }, gates };
  const site = night({ backlog: linesFor("greet"), config, env });
  writeFiles(site.home, files);
  const repair = [shell("echo hello > greeting"), shell('nightmill check; echo "exit=$?"')];
  model.play(shell("echo helo > greeting"), DONE, ...repair, DONE);
  await site.run();
  expect([site.landed(), site.filesOnBranch()]).toEqual([["greet"], ["README.md", "greeting", "nightmill.yaml"]]);
  expect(site.events("build.finished")).toMatchObject([tokensOf(2), tokensOf(3)]);
  expect(model.requests).toHaveLength(5);
  expect(model.requests[2].text).toMatch(/echo helo.*MISSPELT-42/);
  expect(model.requests[4].text).toContain("exit=0");
  expect((await site.cli("logs", "greet")).stdout).toMatch(/^> execute echo hello > greeting/m);
});

test("opencode reads a red gate's log with its own tool", async () => {
  const { model, files, env } = await startLocalModel();
  const config = { lanes: 1, sandbox: {}, agents: { local: AGENT }, gates: { test: LONG_GATE } };
  const site = night({ backlog: linesFor("greet"), config, env });
  writeFiles(site.home, files);
  const readLog = ({ text }) => ({ tool: "read", input: { filePath: logNamedIn(text) } });
  model.play(shell("echo helo > greeting"), DONE, readLog, shell("echo hello > greeting"), DONE);
  await site.run();
  expect(model.requests.slice(2, 4).map(({ text }) => text.includes("ONLY-IN-LOG-42"))).toEqual([false, true]);
});

test("opencode reviews another vendor's change with the real review schema", async () => {
  const { model, files, env } = await startLocalModel();
  const agents = { scripted: { command: "echo a > a.txt", vendor: "acme" }, local: AGENT };
  const review = { reviewers: ["local"], zones: ["**"], finders: 1 };
  const site = night({ backlog: linesFor("a"), config: { sandbox: {}, agents, review }, env });
  writeFiles(site.home, files);
  model.play(NO_FINDINGS);
  await site.run();
  expect(site.events("review.called")).toMatchObject([{ agent: "local", answered: true, ...tokensOf(1) }]);
  expect(site.landed()).toEqual(["a"]);
});

test("a reviewer has no tools whatever the owner allows, or only those that read, and takes no settings from the change", async () => {
  const changeSettings = (settings) => Object.assign(settings, { permission: { "*": "ask", bash: "allow" } });
  const { ask, model } = await createOpencodeFixture({ changeSettings });
  model.play(NO_FINDINGS);
  expect((await ask()).answer).toEqual({ findings: [] });
  const readFolder = scratchFolder();
  const planted = { "AGENTS.md": "PLANTED-RULE", "opencode.json": '{"instructions":["rule.md"]}' };
  writeFiles(readFolder, {
    ...planted,
    "rule.md": "PLANTED-RULE",
    "src/a.txt": "SOURCE-TEXT",
  });
  model.play({ tool: "read", input: { filePath: join(readFolder, "src/a.txt") } }, NO_FINDINGS);
  await ask({ readFolder });
  expect(model.requests.map(({ tools }) => tools.join())).toEqual(["", "glob,grep,read", "glob,grep,read"]);
  expect(model.requests[2].text).toContain("SOURCE-TEXT");
  expect(model.requests[2].text).not.toContain("PLANTED-RULE");
});

test("a builder cannot change opencode's settings, and a sub-agent's calls and a stopped run are priced too", async () => {
  const { build, model, home, trees } = await createOpencodeFixture({ changeSettings: setPrice });
  const delegate = { tool: "task", input: { description: "Look", prompt: "Look around.", subagent_type: "general" } };
  model.play(delegate, DONE, shell("touch ~/.config/opencode/plugin.js; touch waiting; sleep 600"));
  const stop = new AbortController();
  const running = build({ signal: stop.signal });
  await vi.waitUntil(() => existsSync(join(trees[0], "waiting")), { timeout: 60_000 });
  stop.abort();
  const { outcome, usage } = await running;
  // opencode counts a call only once its tools have ended, so the third is left out.
  expect([outcome.kind, usage]).toMatchObject([
    "stopped",
    { ...tokensOf(2), costUsd: expect.closeTo(2 * CALL_USD, 8) },
  ]);
  expect(existsSync(join(home, ".config/opencode/plugin.js"))).toBe(false);
});

test.each([
  ["a refused key", { status: 401, message: "Who are you?" }, { kind: "needs-login" }],
  ["a model that the server lacks", { status: 404, message: "Pull it first" }, { kind: "misconfigured" }],
  ["a reply that is cut off", { say: "I was about t", finishReason: "length" }, { kind: "failed" }],
  ["an empty reply", { say: "" }, { kind: "unavailable" }],
])("%s is no success", async (_, step, outcome) => {
  const { build, model } = await createOpencodeFixture();
  model.play(step);
  expect((await build()).outcome).toMatchObject(outcome);
});

test("a model that opencode's settings lack is misconfigured, and no other model is called", async () => {
  const { build, model } = await createOpencodeFixture({ agent: { model: "local/other" } });
  expect([(await build()).outcome.kind, model.requests]).toEqual(["misconfigured", []]);
});

test("a task that goes on in another lane is worked on in that lane", async () => {
  const { build, model, trees } = await createOpencodeFixture();
  model.play(DONE, shell("touch resumed"), DONE);
  const { session } = await build();
  const { outcome } = await build({
    cwd: trees[1],
    resume: { session, prompt: "Go on." },
    limits: { totalMs: 45_000 },
  });
  expect([outcome.kind, trees.map((tree) => existsSync(join(tree, "resumed")))]).toEqual(["finished", [false, true]]);
});

test("two lanes can start at once where opencode has never run", async () => {
  const { build, model, trees } = await createOpencodeFixture();
  model.play(DONE);
  const finished = { outcome: { kind: "finished" }, usage: tokensOf(1) };
  expect(await Promise.all(trees.map((cwd) => build({ cwd })))).toMatchObject([finished, finished]);
});

test("a run is stopped once it has spent its allowance, but not at its last reply", async () => {
  const { build, model } = await createOpencodeFixture({ changeSettings: setPrice });
  model.play(shell("sleep 1"));
  expect((await build({ allowanceUsd: 1.5 * CALL_USD })).outcome.kind).toBe("stopped");
  expect(model.requests.length).toBeLessThanOrEqual(3);
  model.play(DONE);
  expect((await build({ allowanceUsd: CALL_USD / 2 })).outcome.kind).toBe("finished");
});

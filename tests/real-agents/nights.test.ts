// The real CLIs through the built daemon, inside the sandbox.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { linesFor, night, PROGRAM } from "../support/night.ts";
import { writeFiles } from "../support/scratch.ts";
import {
  agentSettings,
  BAD_LOGIN,
  CLAUDE_LOGIN,
  CLAUDE_USD,
  CLIS,
  costOf,
  LONG_GATE,
  logNamedIn,
  RESET_IN_S,
  tokensOf,
  usageLimit,
} from "./clis.ts";
import { startIsolatedService } from "./fixture.ts";
import { inSequence } from "./model-server.ts";

const DONE = { say: "All done." };
const GREET = { shell: "echo hello > greeting" };
const GATE = 'test ! -e greeting || grep -qx hello greeting || { echo "MISSPELT-$((6 * 7))"; exit 1; }';
const readWithGemini = (file_path) => ({ tool: "read_file", input: { file_path } });
const READ_FILE = {
  claude: (file_path) => ({ tool: "Read", input: { file_path } }),
  codex: (path) => ({ shell: `head '${path}'` }),
  gemini: readWithGemini,
  acp: readWithGemini,
};
const VENDORS = { claude: "anthropic", codex: "openai", gemini: "google", acp: "google" };

/** A night whose tier lists these CLIs, in failover order. */
async function nightWith(clis, { backlog = linesFor("greet"), ...settings } = {}) {
  const { model, env } = await startIsolatedService();
  const agents = Object.fromEntries(clis.map((cli) => [cli, agentSettings(model.url)[cli]]));
  const config = { lanes: 1, sandbox: {}, agents, tiers: { T2: clis }, gates: { test: GATE }, ...settings };
  const site = night({ backlog, config, env });
  writeFiles(site.home, CLAUDE_LOGIN);
  const runs = () => site.events("build.finished");
  const summarizeRuns = () => runs().map(({ agent, attempt, outcome }) => `${agent} ${attempt} ${outcome.kind}`);
  return { site, model, runs, summarizeRuns };
}

/** The builder first misspells the greeting, and fixes it once the gate has complained. */
function expectRepair({ site, model, runs, summarizeRuns }, cli) {
  expect(site.landed()).toEqual(["greet"]);
  expect(site.onBranch("greeting")).toBe("hello");
  expect(site.filesOnBranch()).toEqual(["README.md", "greeting", "nightmill.yaml"]);
  expect(summarizeRuns()).toEqual([`${cli} 1 finished`, `${cli} 2 finished`]);
  expect(runs()).toMatchObject([tokensOf(2), tokensOf(3)]);
  const costs = [2, 3].map((responses) => costOf(cli, responses));
  expect(runs().map(({ costUsd }) => costUsd)).toEqual(costs);
  // The repair's first request holds the earlier conversation, and the gate's output.
  expect(["echo helo", "MISSPELT-42"].filter((text) => !model.requests[2].text.includes(text))).toEqual([]);
}
const REPAIR = [{ shell: "echo helo > greeting" }, DONE, { shell: "cat greeting" }, GREET, DONE];

describe.each(CLIS)("a night with %s", (cli) => {
  const other = cli === "claude" ? "codex" : "claude";

  test("fails a gate, repairs by resuming, and lands, with each run's tokens and cost in the ledger", async () => {
    const scenario = await nightWith([cli]);
    scenario.model.play(...REPAIR);
    await scenario.site.run();
    expectRepair(scenario, cli);
    expect((await scenario.site.cli("logs", "greet")).stdout).toMatch(/^> \w+ .*echo hello > greeting/m);
  });

  test.each([{}, "off"])("a repair reads the gate's log with its own tool, with sandbox: %j", async (sandbox) => {
    const { site, model } = await nightWith([cli], { sandbox, gates: { test: LONG_GATE } });
    const readLog = ({ text }) => READ_FILE[cli](logNamedIn(text));
    model.play(REPAIR[0], DONE, readLog, GREET, DONE);
    await site.run();
    expect(model.requests.slice(2, 4).map(({ text }) => text.includes("ONLY-IN-LOG-42"))).toEqual([false, true]);
    expect(site.filesOnBranch()).toEqual(["README.md", "greeting", "nightmill.yaml"]);
  });

  test("the builder runs `nightmill check` in its shell, and lands at the first attempt", async () => {
    const { site, model, summarizeRuns } = await nightWith([cli]);
    const check = (word) => ({ shell: `echo ${word} > greeting; nightmill check; echo "exit=$?"` });
    model.play(check("helo"), check("hello"), DONE);
    await site.run();
    expect(model.requests[1].text).toMatch(/MISSPELT-42.*exit=1/);
    expect(model.requests[2].text).toContain("exit=0");
    const dryRuns = site.events("gate.finished").filter(({ purpose }) => purpose === "dry-run");
    expect(dryRuns.map(({ outcome }) => outcome)).toEqual(["failed", "passed"]);
    expect([summarizeRuns(), site.landed()]).toEqual([[`${cli} 1 finished`], ["greet"]]);
  });

  test("a usage limit costs no attempt, keeps the work, and fails over to another vendor", async () => {
    const { site, model, runs, summarizeRuns } = await nightWith([cli, other]);
    const limited = inSequence([{ shell: "echo begun > partial" }, usageLimit(cli)]);
    const spare = inSequence([GREET, DONE]);
    model.answer(({ vendor }) => (vendor === VENDORS[cli] ? limited() : spare()));
    await site.run();
    expect(summarizeRuns()).toEqual([`${cli} 1 out-of-quota`, `${other} 1 finished`]);
    expect(Math.abs(runs()[0].outcome.resetsAt - Date.now() - RESET_IN_S * 1000)).toBeLessThan(300_000);
    expect([site.onBranch("partial"), site.onBranch("greeting")]).toEqual(["begun", "hello"]);
  });

  test("a bad login takes the agent out once, and fails no task", async () => {
    const { site, model, summarizeRuns } = await nightWith([cli], { backlog: linesFor("greet", "part") });
    model.play(BAD_LOGIN);
    await site.run();
    expect(summarizeRuns()).toEqual([`${cli} 1 needs-login`]);
    expect(site.events("task.failed")).toEqual([]);
    expect(Object.values(await site.tasks()).map(({ state }) => state)).toEqual(["waiting", "waiting"]);
  });

  test("a stalled stream is ended, and costs no attempt", async () => {
    const { site, model, summarizeRuns } = await nightWith([cli], { limits: { silence: "8s" } });
    model.play({ stall: true }, GREET, DONE);
    await site.run();
    expect(summarizeRuns()).toEqual([`${cli} 1 unavailable`, `${cli} 1 finished`]);
    expect(site.landed()).toEqual(["greet"]);
  });
});

test("Claude Code builds in two lanes at once", async () => {
  const { site, model, runs } = await nightWith(["claude"], { lanes: 2, backlog: linesFor("left", "right") });
  const scripts = Object.fromEntries(["left", "right"].map((id) => [id, inSequence([{ shell: `touch ${id}` }, DONE])]));
  const waiting = [];
  model.answer(async ({ text }) => {
    // Neither is answered until both have asked.
    await new Promise((resume) => waiting.push(resume) > 1 && waiting.map((each) => each()));
    return scripts[/Do (left|right)/.exec(text)[1]]();
  });
  await site.run();
  expect(site.landed().sort()).toEqual(["left", "right"]);
  expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["left", "right"]));
  expect(new Set(runs().map(({ lane }) => lane)).size).toBe(2);
  expect(runs()).toMatchObject([tokensOf(2), tokensOf(2)]);
});

test("on an API key, Claude Code is stopped at the task's dollar cap, and its work is kept", async () => {
  const { model, env } = await startIsolatedService();
  const { claude } = agentSettings(model.url);
  const agents = { claude: { ...claude, env: [...claude.env, "ANTHROPIC_API_KEY"] } };
  const site = night({
    backlog: linesFor("greet"),
    config: { sandbox: {}, agents, budget: { usd_per_task: 2.5 * CLAUDE_USD } },
    env,
  });
  model.answer(() => GREET);
  await site.run();
  expect(site.events("build.finished")).toMatchObject([{ metered: true, costUsd: expect.closeTo(3 * CLAUDE_USD, 8) }]);
  expect((await site.tasks()).greet).toMatchObject({
    state: "held",
    attempts: 0,
    reason: expect.stringContaining("usd_per_task"),
  });
  expect((await site.cli("show", "greet", "--diff")).stdout).toContain("+hello");
});

// A user namespace gives either id, whoever runs the tests.
test.each([
  ["root", 0],
  ["an ordinary user", 1000],
])("Claude Code's night works as %s", async (_, id) => {
  const scenario = await nightWith(["claude"]);
  const { site, model } = scenario;
  model.play({ shell: 'echo helo > greeting; echo "uid=$(id -u)."' }, ...REPAIR.slice(1));
  const as = process.getuid() === id ? [] : [`--map-user=${id}`, `--map-group=${id}`];
  const run = [process.execPath, PROGRAM, "run", "--until-idle"];
  await promisify(execFile)("unshare", [...as, ...run], { cwd: site.checkout, env: site.env, timeout: 100_000 });
  expectRepair(scenario, "claude");
  expect(model.requests[1].text).toContain(`uid=${id}.`);
});

test.each(CLIS)("%s reviews another vendor's change with the real review schema", async (cli) => {
  const builder = cli === "claude" ? "codex" : "claude";
  const review = { reviewers: [cli], zones: ["**"], finders: 1 };
  const { site, model } = await nightWith([builder, cli], { tiers: { T2: [builder] }, review });
  const reviewVerdict = { findings: [] };
  const building = inSequence([GREET, DONE]);
  const reviewing =
    cli === "claude" ? { tool: "StructuredOutput", input: reviewVerdict } : { say: JSON.stringify(reviewVerdict) };
  model.answer(({ vendor }) => (vendor === VENDORS[cli] ? reviewing : building()));
  await site.run();
  expect(site.events("review.called")).toMatchObject([{ agent: cli, answered: true, ...tokensOf(1) }]);
  expect(site.landed()).toEqual(["greet"]);
});

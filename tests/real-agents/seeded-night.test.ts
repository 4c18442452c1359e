// A night on all three CLIs, in which the service draws every kind of trouble that is not the task's. `SEED=<n>` draws another.
import fc from "fast-check";
import { expect, test } from "vitest";
import { linesFor, night } from "../support/night.ts";
import { writeFiles } from "../support/scratch.ts";
import { agentSettings, BAD_LOGIN, busyFor, modelLimit, refusal } from "./clis.ts";
import { startIsolatedService } from "./fixture.ts";
import { codexLogin, renewableClaudeLogin, startTokenService } from "./token-service.ts";

const SEED = Number(process.env.SEED ?? 1);
const SILENCE_S = 8;
const CLI_OF = { anthropic: "claude", openai: "codex", google: "gemini" };
/** Each tier has one CLI, with a model that reaches its limit and a spare one. */
const MODELS = {
  claude: ["claude-opus-4-5", "claude-sonnet-4-5"],
  codex: ["gpt-6-astra", "gpt-6-sol"],
  gemini: ["gemini-2.5-pro", "gemini-3.5-flash"],
};
const TIERS = { claude: "T1", codex: "T2", gemini: "T3" };
const TASKS = Object.keys(MODELS).flatMap((cli) => [1, 2].map((number) => `${cli}${number} [${TIERS[cli]}]`));

/** Each fault, and whether it strikes at the start of a task or in its middle. */
function drawFaults(cli, seed) {
  const faults = [
    { name: "account", step: refusal("This workspace is frozen."), lasts: true },
    { name: "cut stream", step: { cut: true } },
    { name: "slow command", step: { shell: busyFor(SILENCE_S + 2) } },
    // Gemini has a key, which does not expire.
    ...(cli === "gemini" ? [] : [{ name: "expired token", step: BAD_LOGIN, lasts: true }]),
  ];
  const order = fc.shuffledSubarray(faults, { minLength: faults.length });
  const moments = fc.array(fc.boolean(), { minLength: faults.length + 1 });
  const [[shuffled, isMidway]] = fc.sample(fc.tuple(order, moments), { seed, numRuns: 1 });
  // First, since any other fault may hand the task to the spare model.
  const limit = { name: "model limit", step: modelLimit(cli) };
  return [limit, ...shuffled].map((fault, at) => ({ ...fault, isMidway: isMidway[at] }));
}

test(`every task lands, and none is charged (seed ${SEED})`, { timeout: 400_000 }, async () => {
  const { model, env } = await startIsolatedService();
  const tokens = await startTokenService();
  const settings = agentSettings(model.url);
  const clis = { ...settings, codex: tokens.onLogin(settings.codex) };
  const agents = Object.entries(MODELS).flatMap(([cli, names]) =>
    names.map((name) => [name, { ...clis[cli], model: name }]),
  );
  const tiers = Object.fromEntries(Object.entries(TIERS).map(([cli, tier]) => [tier, MODELS[cli]]));
  const limits = { silence: `${SILENCE_S}s`, attempts: 1 };
  const config = { lanes: 3, sandbox: {}, agents: Object.fromEntries(agents), tiers, limits };
  const site = night({ backlog: linesFor(...TASKS), config, env: { ...env, ...tokens.env } });
  writeFiles(site.home, { ...renewableClaudeLogin(), ...codexLogin(-10) });

  const faults = Object.fromEntries(Object.keys(MODELS).map((cli, at) => [cli, drawFaults(cli, 3 * SEED + at)]));
  const lasting = {};
  model.answer(({ vendor, headers, text }) => {
    const cli = CLI_OF[vendor];
    const task = /Do ((?:claude|codex|gemini)\d)/.exec(text)[1];
    const hasWritten = text.includes(`> ${task}.txt`);
    // A CLI tries again by itself, so a refusal lasts for the conversation, and a 401 until the token or the run is new.
    const run = `${task} ${site.events("build.started").filter((event) => event.task === task).length}`;
    const keyOf = (step) => (step === BAD_LOGIN && cli === "codex" ? headers.authorization : run);
    const ongoing = lasting[run] ?? lasting[headers.authorization];
    if (ongoing) return ongoing;
    const isDue = faults[cli].length > 0 && (hasWritten || !faults[cli][0].isMidway);
    if (!isDue) return hasWritten ? { say: "All done." } : { shell: `echo ${task} > ${task}.txt` };
    const { step, lasts } = faults[cli].shift();
    if (lasts) lasting[keyOf(step)] = step;
    return step;
  });

  // An agent that is out is tried again after half an hour, or at a restart.
  for (let nights = 0; nights < 4 && site.landed().length < TASKS.length; nights++) await site.run();
  const told = site.events().filter(({ kind }) => /^(build.finished|task.(failed|held))$/.test(kind));
  const story = told.map(({ task, agent, outcome, reason }) => [task, agent, reason ?? JSON.stringify(outcome)]);
  expect(site.landed().sort(), story.join("\n")).toEqual(TASKS.map((line) => line.split(" ")[0]));
  expect(site.events("task.failed"), story.join("\n")).toEqual([]);
  expect(Object.values(await site.tasks()).map(({ attempts }) => attempts)).toEqual(TASKS.map(() => 1));
  expect(Object.values(faults).flat()).toEqual([]);
  expect((await site.cli("stats")).stdout).toMatch(/gemini.*\$.*estimated/);
  expect(new Set(tokens.state.received).size).toBe(tokens.state.received.length);
});

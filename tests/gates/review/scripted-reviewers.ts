import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { parseConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { reviewChange } from "../../../gates/review/review.ts";
import { Git } from "../../../lanes/git/git.ts";
import { Objects } from "../../../lanes/git/objects.ts";
import { openSandbox } from "../../../lanes/sandbox/sandbox.ts";
import { commitFiles, git, scratchFolder, writeFiles } from "../../support/scratch.ts";

/**
 * A reviewer is `{ role: script }`. A script is the answer itself, or a function that gets
 * `{ prompt, claims, callNumber, fs }`. The function runs in the agent's own process, so it cannot use outer variables.
 * `{ exit, say }` sets the exit code.
 */
function reviewerSource(name, roles, seen) {
  const scripts = Object.entries(roles).map(
    ([role, script]) => `${role}: ${typeof script === "function" ? script : `() => (${JSON.stringify(script)})`}`,
  );
  return `
    const fs = require("node:fs");
    const name = ${JSON.stringify(name)};
    const role = process.env.NIGHTMILL_ROLE;
    const seen = ${JSON.stringify(seen)};
    const prompt = fs.readFileSync(0, "utf8");
    let callNumber = 1;
    for (; fs.existsSync(seen); callNumber++) {
      const call = JSON.stringify({ name, role, prompt, files: fs.readdirSync("."), cwd: process.cwd() });
      try { fs.writeFileSync(seen + "/" + [name, role, callNumber].join("-"), call, { flag: "wx" }); break; } catch {}
    }
    const claims = role === "finder" ? [] : JSON.parse(prompt.trim().split("\\n").at(-1)).findings;
    Promise.resolve({ ${scripts.join(",")} }[role]?.({ prompt, claims, callNumber, fs }) ?? "").then((answer) => {
      const said = answer.exit ? (answer.say ?? "") : answer;
      console.log(typeof said === "string" ? said : JSON.stringify(said));
      process.exitCode = answer.exit ?? 0;
    });`;
}

export const CLEAN = { findings: [] };
export const blocker = (claim, file = "pay.js", line = 1) => ({ severity: "blocker", file, line, claim });
export const upholds = ({ claims }) => ({
  verdicts: claims.map(({ id }) => ({ id, refuted: false, reason: "It holds" })),
});
export const refutes = ({ claims }) => ({
  verdicts: claims.map(({ id }) => ({ id, refuted: true, reason: "Not so" })),
});

/** A repository with one change, and scripted reviewers in its config. */
export function createProject({ reviewers, review = {}, agents = {}, sandbox = "off", before = {}, after = {} }) {
  const checkout = scratchFolder();
  const outside = scratchFolder();
  vi.stubEnv("NIGHTMILL_HOME", join(outside, "home"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const seen = join(scratchFolder(), "seen");
  writeFiles(seen, { ".keep": "" });
  const all = { builder: { command: "true", vendor: "acme", ...agents.builder } };
  for (const [name, roles] of Object.entries(reviewers)) {
    writeFiles(outside, { [`agents/${name}.cjs`]: reviewerSource(name, roles, seen) });
    all[name] = { command: `${process.execPath} ${outside}/agents/${name}.cjs`, vendor: name, ...agents[name] };
  }
  const settings = {
    gates: { test: "true" },
    sandbox,
    agents: all,
    review: { reviewers: Object.keys(reviewers), ...review },
  };
  git(checkout, "init", "-b", "main");
  const base = commitFiles(checkout, {
    "nightmill.yaml": JSON.stringify(settings),
    "pay.js": "let pct = 0;\n",
    ...before,
  });
  git(checkout, "switch", "-c", "work");
  const commit = commitFiles(checkout, { "pay.js": "let pct = raw / 100;\n", ...after }, "Trust the builder's summary");
  const asked = (role) =>
    (existsSync(seen) ? readdirSync(seen) : [])
      .filter((file) => file !== ".keep")
      .map((file) => JSON.parse(readFileSync(join(seen, file), "utf8")))
      .filter((call) => !role || call.role === role);
  return { checkout, outside, base, commit, asked, config: parseConfig(JSON.stringify(settings)) };
}

/** The same, with a review context that treats quota as the daemon does. */
export async function setUpReview(options) {
  const made = createProject(options);
  const { checkout, outside, base, commit, config } = made;
  const repository = new Git(join(checkout, ".git"));
  const objects = new Objects(repository);
  onTestFinished(() => objects.close());
  const task = {
    id: "pct",
    title: "Read percentages",
    details: "From 0 to 100",
    scope: [],
    checks: ["npm test"],
    artifacts: [],
  };
  const builtBy = [{ agent: "builder", vendor: "acme", model: config.agents.builder.model }];
  const request = { objects, git: repository, base, commit, task, reasons: [], gateEvidence: [], builtBy };
  const calls = [];
  const context = {
    ...{ config, checkout, logFolder: join(outside, "logs"), attempt: 1 },
    sandbox: await openSandbox({
      settings: config.sandbox,
      paths: findPaths(checkout),
      runtimeFolder: scratchFolder(),
    }),
    record: (call) => calls.push(call),
    waitFor({ name }) {
      const out = calls.find((call) => call.agent === name && call.outcome.kind === "out-of-quota")?.outcome;
      return out && { until: out.resetsAt ?? 1, reason: out.reason, needsOwner: false };
    },
  };
  const review = (more = {}, place = {}) => reviewChange({ ...request, ...more }, { ...context, ...place });
  return { ...made, request, context, calls, review };
}

export const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at + 1)}\n`).join("");

/** Reviews a change with one finder that finds nothing, and returns what it was sent. */
export async function reviewAndCapture(files, more = {}) {
  const made = await setUpReview({ reviewers: { a: { finder: CLEAN } }, review: { finders: 1 }, ...files });
  const outcome = await made.review(more);
  const prompts = made.asked().map(({ prompt }) => prompt);
  return { ...made, outcome, prompts, prompt: prompts.join("\n") };
}

/** Runs a command's `run` and collects what it prints. */
export async function invoke(run, folder, args = [], options = {}) {
  const printed = { stdout: "", stderr: "" };
  const spies = Object.keys(printed).map((stream) =>
    vi.spyOn(process[stream], "write").mockImplementation((text) => {
      printed[stream] += text;
      return true;
    }),
  );
  try {
    return { code: await run({ folder, args, options }), ...printed };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { parseConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { ask, build, checkAgent } from "../../../lanes/agents/index.ts";
import { openSandbox } from "../../../lanes/sandbox/sandbox.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { hasSandbox } from "../sandbox/available.ts";

export const SCHEMA = {
  type: "object",
  properties: { findings: { type: "array", items: { type: "string" } } },
  required: ["findings"],
  additionalProperties: false,
};

/** A checkout, two worktrees and a fresh home, with one agent in the real sandbox where there is one. */
export async function createAgentFixture(settings) {
  const root = scratchFolder();
  const home = join(root, "home");
  const checkout = join(root, "checkout");
  const runtimeFolder = join(root, "run");
  for (const folder of [home, checkout, runtimeFolder]) mkdirSync(folder);
  git(checkout, "init");
  const own = { HOME: home, NIGHTMILL_HOME: join(root, "state") };
  const elsewhere = { CLAUDE_CONFIG_DIR: undefined, CODEX_HOME: undefined, GEMINI_CLI_HOME: undefined };
  for (const [name, value] of Object.entries({ ...own, ...elsewhere })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const paths = findPaths(checkout);
  const trees = ["lane-1", "lane-2"].map((name) => join(paths.trees, name));
  for (const tree of trees) git(root, "init", tree);
  const config = parseConfig(JSON.stringify({ gates: { test: "true" }, agents: { it: settings } }));
  const sandbox = await openSandbox({ settings: hasSandbox ? config.sandbox : "off", paths, runtimeFolder });
  const logFile = join(paths.logs, "agent.log");
  const agent = Object.assign(config.agents.it, { checkout });
  const call = { agent, sandbox, checkout, task: "greet", attempt: 1, logFile, limits: { totalMs: 90_000 } };
  const request = { role: "finder", instructions: "Find defects.", material: "A diff.", schema: SCHEMA };
  return {
    root,
    home,
    checkout,
    trees,
    agent,
    build: (more = {}) => build({ ...call, cwd: trees[0], prompt: "Write the greeting.", ...more }),
    ask: (more = {}) => ask({ ...call, ...request, ...more }),
    check: () => checkAgent(agent, call),
    log: () => readFileSync(logFile, "utf8"),
  };
}

// The one place that decides whether an agent is billed by use.
import type { Agent } from "../../config/config.ts";
import type { CliSetup } from "./agent.ts";
import { setup as claude } from "./claude-setup.ts";
import { setup as codex } from "./codex-setup.ts";
import { setup as gemini } from "./gemini-setup.ts";
import { findLogin } from "./login.ts";
import { findPrice } from "./prices.ts";

const SETUPS: Partial<Record<Agent["cli"], CliSetup>> = { claude, codex, gemini };

/**
 * `seen` is what a run has shown. A vendor's CLI is metered unless it is known to be on a subscription. Any other
 * program may run a local model, so it is metered only if it has a key or a price; otherwise the answer is unknown.
 */
export function isMetered(agent: Agent, seen?: boolean): boolean | undefined {
  const setup = SETUPS[agent.cli];
  if (!setup) return typeof agent.price === "object" || agent.env.some((name) => name.endsWith("KEY")) || seen;
  const known = findLogin(agent, setup)?.metered;
  return known || (seen ?? known ?? true);
}

/** Whether the dollar caps stop this agent. */
export const isCapped = (agent: Agent, seen?: boolean): boolean =>
  agent.price !== "unknown" && isMetered(agent, seen) === true;

/** The model whose price must be known before the agent may start, if there is one. */
export const findModelToPrice = (agent: Agent): string | undefined =>
  isCapped(agent) && !agent.price ? SETUPS[agent.cli]?.findModelToPrice(agent) : undefined;

/** Some CLIs name their model only once it has answered. Until the config is loaded again, that call is not repeated. */
const unpricedModels = new WeakMap<Agent, string>();

export function noteUnpricedModel(agent: Agent, model: string | undefined): void {
  if (model) unpricedModels.set(agent, model);
}

/** The model of a metered agent whose cost could not be known, so that it must not start. */
export function findUnpricedModel(agent: Agent): string | undefined {
  const model = findModelToPrice(agent);
  return model && !findPrice(model) ? model : unpricedModels.get(agent);
}

export const describeUnpriced = (model: string): string =>
  `It is billed by use, and the price of ${model} is not known, so no dollar cap could stop it`;

export const adviseOnPrice = ({ name }: Agent): string =>
  `Under agents.${name}, set \`price: { input: 1.25, output: 10 }\` in dollars a million tokens, or \`price: unknown\` to run it without a cap.`;

// The one place that decides whether an agent is billed by use.
import type { Agent } from "../../config/config.ts";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { CliSetup, Refusal } from "./agent.ts";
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

/** Some agents show only once they have answered that their cost cannot be known. That call is not repeated until a reload. */
const seenUncapped = new WeakMap<Agent, Refusal>();

const WAIVE = "`price: unknown` to run it without a cap";

/** Any other variable whose name ends in KEY may be for something else than a model. */
const findModelKey = ({ env }: Agent): string | undefined =>
  env.find(
    (name) => name === "OPENAI_API_KEY" || Object.values(SETUPS).some((setup) => setup.credentialVariables[name]),
  );

function describeSilent(agent: Agent): Refusal | undefined {
  const sign = typeof agent.price === "object" ? "a price" : findModelKey(agent);
  if (!sign || agent.price === "unknown") return undefined;
  const detail = `It has ${sign}, so it is billed by use, but it reports no usage, so no dollar cap could stop it`;
  return { detail, fix: `Under agents.${agent.name}, set ${WAIVE}.` };
}

/** Remembers what a run has shown: a model with no price, or a metered answer with no usage at all. */
export function noteUncapped(agent: Agent, unpricedModel: string | undefined, isSilent: boolean): void {
  const found = unpricedModel
    ? describeUnpriced(agent, unpricedModel)
    : isSilent && !SETUPS[agent.cli] && describeSilent(agent);
  if (found) seenUncapped.set(agent, found);
}

/** Why a metered agent's cost cannot be known, so that it must not start. */
export function findUncapped(agent: Agent): Refusal | undefined {
  if (agent.cli === "command") return describeSilent(agent);
  const model = findModelToPrice(agent);
  return model && !findPrice(model) ? describeUnpriced(agent, model) : seenUncapped.get(agent);
}

export const describeUnpriced = ({ name }: Agent, model: string): Refusal => ({
  detail: `It is billed by use, and the price of ${model} is not known, so no dollar cap could stop it`,
  fix: `Under agents.${name}, set \`price: { input: 1.25, output: 10 }\` in dollars a million tokens, or ${WAIVE}.`,
});

export const toRefusal = ({ detail, fix }: Refusal): AgentOutcome => ({
  kind: "misconfigured",
  reason: `${detail}. ${fix}`,
});

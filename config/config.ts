import { didYouMean } from "../common/errors.ts";
import type { Settings } from "./schema.ts";
import { TIERS, type Tier } from "./tiers.ts";

export const CONFIG_FILE = "nightmill.yaml";

type AgentSettings = NonNullable<Settings["agents"]>[string];

export interface Agent extends Omit<AgentSettings, "cli" | "vendor" | "pool"> {
  name: string;
  cli: NonNullable<AgentSettings["cli"]> | "command";
  vendor: string;
  pool: string;
  /** The owner's checkout, in which the CLI's own settings may choose a gateway. */
  checkout?: string;
}

export type Gate = Settings["gates"][string] & { name: string };

/** The settings, with agent names resolved to agents. Durations are in milliseconds. */
export interface Config extends Omit<Settings, "agents" | "tiers" | "gates" | "research"> {
  agents: Record<string, Agent>;
  tiers: Record<Tier, Agent[]>;
  gates: Gate[];
  research: { data: string[]; agents: Agent[] };
}

export type AddConfigProblem = (path: PropertyKey[], message: string) => void;

const DEFAULT_MODELS = { T1: "haiku", T2: "sonnet", T3: "opus" };
const CLI_VENDORS: Record<string, string> = { claude: "anthropic", codex: "openai", gemini: "google" };
const MODEL_VENDORS: [RegExp, string][] = [
  [/claude|haiku|sonnet|opus/i, "anthropic"],
  [/gpt|codex|\bo\d/i, "openai"],
  [/gemini|gemma/i, "google"],
];

export function resolveConfig(settings: Settings, addProblem: AddConfigProblem): Config {
  const agents: Record<string, Agent> = Object.create(null);
  for (const [name, agent] of Object.entries(settings.agents ?? defaultAgents())) {
    agents[name] = resolveAgent(name, agent, addProblem);
  }
  const lookUpAgents = (names: string[], path: PropertyKey[]): Agent[] =>
    names.flatMap((name, index) => {
      const hint = didYouMean(name, Object.keys(agents)) || " Add it under `agents`.";
      if (!agents[name]) addProblem([...path, index], `names "${name}", which is not an agent.${hint}`);
      return agents[name] ?? [];
    });
  const { review, schedule, research, sandbox } = settings;
  const researchers = lookUpAgents(research.agents, ["research", "agents"]);
  const reviewers = lookUpAgents(review.reviewers, ["review", "reviewers"]);
  if (review.shadow) lookUpAgents([review.shadow.reviewer], ["review", "shadow", "reviewer"]);
  if (Object.keys(agents).length === 0) addProblem(["agents"], "is empty. Name an agent, or remove the key.");
  if (Boolean(schedule.start) !== Boolean(schedule.stop)) addProblem(["schedule"], "needs both `start` and `stop`.");
  if (sandbox === "off" && research.data.length > 0)
    addProblem(["research", "data"], "cannot be hidden with `sandbox: off`. Remove one of the two.");

  const chosen = TIERS.map((tier) => lookUpAgents(settings.tiers[tier] ?? [], ["tiers", tier]));
  const builders = Object.values(agents).filter((agent) => !reviewers.includes(agent));
  const agentsOf = (tier: Tier): Agent[] => {
    const at = TIERS.indexOf(tier);
    const byName = agents[DEFAULT_MODELS[tier]];
    const nearest = [...chosen.slice(at), ...chosen.slice(0, at).reverse()];
    const choices = [chosen[at], byName && [byName], ...nearest, builders];
    return choices.find((choice) => choice?.length) ?? Object.values(agents);
  };
  return {
    ...settings,
    // Copied files may hold the owner's secrets, which must not land even if a builder stops git from ignoring them.
    protect: [...settings.protect, ...settings.copy],
    sandbox: sandbox === "off" ? sandbox : { ...sandbox, hide: [...sandbox.hide, ...research.data] },
    research: { data: research.data, agents: researchers.length > 0 ? researchers : agentsOf("T3") },
    agents,
    tiers: { T1: agentsOf("T1"), T2: agentsOf("T2"), T3: agentsOf("T3") },
    gates: Object.entries(settings.gates).map(([name, gate]) => ({ ...gate, name })),
  };
}

function defaultAgents(): Record<string, AgentSettings> {
  const agent = (model: string): AgentSettings => ({ cli: "claude", model, env: [], overage: false, advisory: false });
  return Object.fromEntries(Object.values(DEFAULT_MODELS).map((model) => [model, agent(model)]));
}

function resolveAgent(name: string, agent: AgentSettings, addProblem: AddConfigProblem): Agent {
  const cli = agent.cli ?? "command";
  const needsCommand = cli === "command" || cli === "acp";
  if (needsCommand && !agent.command) {
    addProblem(["agents", name], cli === "acp" ? "needs `command`, such as `agy acp`." : "needs `cli` or `command`.");
  }
  const modelVendor = MODEL_VENDORS.find(([pattern]) => pattern.test(agent.model ?? ""))?.[1];
  // All agents of unknown vendor count as one vendor, so that they are never taken as independent of each other.
  const vendor = agent.vendor ?? modelVendor ?? CLI_VENDORS[cli] ?? "unknown";
  // A key, a gateway's token or a cloud provider has a quota of its own.
  const keys = agent.env.filter((variable) => /KEY$|_AUTH_TOKEN$|_USE_/.test(variable));
  const pool =
    agent.pool ?? (needsCommand ? name : [cli, ...(vendor === CLI_VENDORS[cli] ? [] : [vendor]), ...keys].join(":"));
  return { ...agent, name, cli, vendor, pool };
}

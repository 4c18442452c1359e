// Code, and a key that is meant for a gateway, must not go to the vendor's own address past the owner's gateway.
import type { Agent } from "../../config/config.ts";
import type { Refusal } from "./agent.ts";
import { CLOUDS, setup as claude, readProvider } from "./claude-setup.ts";
import { findLogin, isSet } from "./login.ts";

const ANTHROPIC = ["ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"];

/** By the variable that holds a credential or chooses a cloud, those that say where its requests go. */
const GATEWAYS: Record<string, string[]> = {
  ANTHROPIC_API_KEY: ANTHROPIC,
  ANTHROPIC_AUTH_TOKEN: ANTHROPIC,
  CLAUDE_CODE_OAUTH_TOKEN: ANTHROPIC,
  CLAUDE_CODE_USE_BEDROCK: ["ANTHROPIC_BEDROCK_BASE_URL"],
  CLAUDE_CODE_USE_MANTLE: ["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"],
  CLAUDE_CODE_USE_ANTHROPIC_AWS: ["ANTHROPIC_AWS_BASE_URL"],
  CLAUDE_CODE_USE_VERTEX: ["ANTHROPIC_VERTEX_BASE_URL"],
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: ["ANTHROPIC_GOOGLE_CLOUD_BASE_URL"],
  CLAUDE_CODE_USE_FOUNDRY: ["ANTHROPIC_FOUNDRY_BASE_URL"],
  CODEX_API_KEY: ["OPENAI_BASE_URL"],
  OPENAI_API_KEY: ["OPENAI_BASE_URL"],
  GEMINI_API_KEY: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_CUSTOM_HEADERS"],
  GOOGLE_GENAI_USE_VERTEXAI: ["GOOGLE_VERTEX_BASE_URL", "GEMINI_CLI_CUSTOM_HEADERS"],
};

const CLAUDE_CREDENTIALS = Object.keys(claude.credentialVariables);
const keepSet = (names: string[]): string[] => names.filter((name) => isSet(process.env[name]));

/** The gateway variables of these credentials that are set. */
export const findGateways = (credentials: string[]): string[] =>
  keepSet([...new Set(credentials.flatMap((name) => GATEWAYS[name] ?? []))]);

/** Whether this variable, which is set, sends its CLI somewhere else than to the vendor. */
export const leadsElsewhere = (credential: string): boolean =>
  credential in CLOUDS || findGateways([credential]).length > 0;

/** The variables that an agent gets: those that `env` names, and the gateway that goes with its login. */
export function listPassedVariables({ cli, env, gateway }: Pick<Agent, "cli" | "env" | "gateway">): string[] {
  // Claude Code sends its stored login to the gateway too, as it does when the owner starts it.
  const credentials = cli === "claude" ? CLAUDE_CREDENTIALS : env;
  return [...new Set([...env, ...(gateway === false ? [] : findGateways(credentials))])];
}

/**
 * The owner's own `claude` uses a key with a gateway, or a cloud, and this agent would use the stored login. Either guess
 * could leak: the code to the vendor, or the login to the gateway.
 */
export function findUndecidedRoute(agent: Agent): Refusal | undefined {
  if (agent.cli !== "claude") return undefined;
  const credentials = keepSet(CLAUDE_CREDENTIALS);
  const [first] = credentials;
  if (!first || [...credentials, ...findGateways(credentials)].some((name) => agent.env.includes(name)))
    return undefined;
  if (findLogin(agent, claude)?.isProvider) return undefined;
  const useIt = (name: string) => `Under agents.${agent.name}, set \`env: [${name}]\` to go the same way`;
  if (readProvider(agent.checkout).env.ANTHROPIC_BASE_URL) {
    const detail = `Your own Claude Code sends ${first} to the gateway in its settings, but this agent would send your Claude login there`;
    return { detail, fix: `${useIt(first)}.` };
  }
  const unnamed = agent.gateway === false ? undefined : credentials.find(leadsElsewhere);
  if (!unnamed) return undefined;
  const route = [unnamed, ...findGateways([unnamed])].join(" and ");
  return {
    detail: `Your own Claude Code is sent elsewhere by ${route}, but this agent would send your code straight to Anthropic`,
    fix: `${useIt(unnamed)}, or \`gateway: false\` to use your Claude login.`,
  };
}

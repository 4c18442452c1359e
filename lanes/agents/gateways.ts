// A key that is meant for a gateway must not go, with the code, to the vendor's own address.
import type { Agent } from "../../config/config.ts";
import { isSet } from "./login.ts";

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

/** The gateway variables of these credentials that are set. */
export const findGateways = (credentials: string[]): string[] =>
  [...new Set(credentials.flatMap((name) => GATEWAYS[name] ?? []))].filter((name) => isSet(process.env[name]));

/** The variables that an agent gets: those that `env` names, and the gateway of each credential among them. */
export const listPassedVariables = ({ env }: Pick<Agent, "env">): string[] => [
  ...new Set([...env, ...findGateways(env)]),
];

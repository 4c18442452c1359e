import { addSecrets } from "../../common/secrets.ts";
import type { Agent } from "../../config/config.ts";
import { findCommandProvider, type Provider, readSettings } from "./codex-setup.ts";
import { listPassedVariables } from "./gateways.ts";

/** The settings that say where requests go, how the login is found, and whether usage is reported to OpenAI. */
const ROUTE_SETTINGS = [
  "analytics",
  "openai_base_url",
  "chatgpt_base_url",
  "cli_auth_credentials_store",
  "forced_login_method",
];

/**
 * A reviewer loads no config.toml, but must not send the code past the owner's gateway. These are that file's
 * settings for the provider, as values for `-c`, and the variables that hold their secrets.
 */
export function readProviderSettings(agent: Agent): { settings: string[]; env: Record<string, string> } {
  const all = readSettings();
  const name = findCommandProvider(agent) ?? all.model_provider;
  const defined = name ? all.model_providers?.[name] : undefined;
  const { provider, env } = defined ? withSecretsInVariables(defined) : { provider: undefined, env: {} };
  const values = {
    ...Object.fromEntries(ROUTE_SETTINGS.map((key) => [key, all[key]])),
    model_provider: findCommandProvider(agent) ? undefined : name,
    // Another provider may not serve Codex's default model.
    model: name && !agent.model ? all.model : undefined,
    [`model_providers.${name}`]: provider,
  };
  const settings = Object.entries(values)
    .filter(([key, value]) => value !== undefined && !agent.command?.includes(`${key}=`))
    .map(([key, value]) => `${key}=${inlineToml(value)}`);
  return { settings, env };
}

/** Codex does not read OPENAI_BASE_URL, so a key that is meant for that gateway would go to OpenAI. */
export function readGatewaySettings(agent: Agent): string[] {
  const isChosen = readSettings().openai_base_url || agent.command?.includes("openai_base_url=");
  const url = listPassedVariables(agent).includes("OPENAI_BASE_URL") && process.env.OPENAI_BASE_URL;
  return url && !isChosen ? [`openai_base_url=${inlineToml(url)}`] : [];
}

/** Any user of the machine can read a command line. */
function withSecretsInVariables(defined: Provider): { provider: Provider; env: Record<string, string> } {
  const { experimental_bearer_token: token, http_headers = {}, ...provider } = defined;
  const env: Record<string, string> = {};
  for (const [at, [header, value]] of Object.entries(http_headers).entries()) {
    env[`NIGHTMILL_HEADER_${at}`] = value;
    provider.env_http_headers = { ...provider.env_http_headers, [header]: `NIGHTMILL_HEADER_${at}` };
  }
  if (token && !provider.env_key) {
    addSecrets([token]);
    provider.env_key = "NIGHTMILL_PROVIDER_TOKEN";
    env[provider.env_key] = token;
  }
  return { provider, env };
}

// smol-toml writes only whole documents, and `-c` takes one value.
function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`)}}`;
}

// Where Codex keeps its login and its settings, and what they say about who serves the model.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../config/config.ts";
import type { CliSetup, Login } from "./agent.ts";
import { readJson } from "./cli-files.ts";

export const cliHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");

export interface Provider extends Record<string, unknown> {
  requires_openai_auth?: boolean;
  env_key?: string;
  experimental_bearer_token?: string;
  http_headers?: Record<string, string>;
  env_http_headers?: Record<string, string>;
}

export interface Settings extends Record<string, unknown> {
  model?: string;
  model_provider?: string;
  model_providers?: Record<string, Provider>;
  cli_auth_credentials_store?: string;
}

interface Auth {
  OPENAI_API_KEY?: string;
  tokens?: { access_token?: string };
  last_refresh?: string;
}

export const readAuth = (): Auth | undefined => readJson<Auth>(join(cliHome(), "auth.json"));

/** Empty if config.toml is absent or invalid; Codex itself reports the second. */
export function readSettings(): Settings {
  try {
    const text = readFileSync(join(cliHome(), "config.toml"), "utf8");
    // Loaded only here, so that no command pays for it on a machine without Codex.
    return createRequire(import.meta.url)("smol-toml").parse(text);
  } catch {
    return {};
  }
}

/** The provider that the agent's `command` chooses, which comes before the one in config.toml. */
export const findCommandProvider = ({ command = "" }: Partial<Agent> = {}): string | undefined =>
  /\bmodel_provider\s*=\s*\\?["']?([\w-]+)/.exec(command)?.[1] ?? /\s--(oss)\b/.exec(command)?.[1];

export const findProvider = (agent: Partial<Agent>, settings = readSettings()): string =>
  findCommandProvider(agent) ?? settings.model_provider ?? "openai";

function findStoredLogin(agent: Partial<Agent>): Login | undefined {
  const settings = readSettings();
  const provider = findProvider(agent, settings);
  const usesOwnLogin =
    provider === "openai" ||
    settings.model_providers?.[provider]?.requires_openai_auth ||
    /requires_openai_auth\s*=\s*true/.test(agent.command ?? "");
  if (!usesOwnLogin) return { source: `the provider ${provider}`, metered: true, isProvider: true };

  const auth = readAuth();
  const store = settings.cli_auth_credentials_store;
  if (store === "keyring" || (store === "auto" && !auth)) {
    const keyringFix = 'Set `cli_auth_credentials_store = "file"` in Codex\'s config.toml, and run `codex login`.';
    return { source: "the login in the system's keyring", inKeyring: true, keyringFix };
  }
  if (auth?.OPENAI_API_KEY) return { source: "the API key that Codex has stored", metered: true };
  return auth?.tokens ? { source: "the ChatGPT login", metered: false } : undefined;
}

export const setup: CliSetup = {
  installCommand: "npm install -g @openai/codex",
  loginCommand: "codex login",
  testedVersion: "0.177.4",
  credentialVariables: { CODEX_API_KEY: true },
  findStoredLogin,
  findModelToPrice: (agent) => agent.model ?? readSettings().model,
};

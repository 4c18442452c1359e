// Where Claude Code keeps its login and its settings, and what they say about who serves the model.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../config/config.ts";
import type { CliSetup, Login } from "./agent.ts";
import { readJson } from "./cli-files.ts";
import type { Cloud } from "./cloud-access.ts";
import { isSet } from "./login.ts";

export const cliHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
export const accountFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");

/** The variables that choose a cloud as the provider. */
export const CLOUDS: Record<string, Cloud> = {
  CLAUDE_CODE_USE_BEDROCK: "aws",
  CLAUDE_CODE_USE_MANTLE: "aws",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "aws",
  CLAUDE_CODE_USE_VERTEX: "google",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "google",
  CLAUDE_CODE_USE_FOUNDRY: "azure",
};
const METERED_VARIABLES = [...Object.keys(CLOUDS), "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
const PROVIDER_VARIABLE =
  /^(ANTHROPIC|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML|VERTEX|DISABLE|CLAUDE_CODE_(USE|SKIP|CLIENT|OAUTH|DISABLE))_|_PROXY$|_CA_CERTS$/i;
const PROVIDER_SETTINGS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "modelOverrides"];

interface Settings extends Record<string, unknown> {
  env?: Record<string, unknown>;
  permissions?: { ask?: unknown; deny?: unknown };
}

/** The settings files that apply in a folder, the weakest first. */
function readSettings(folder?: string): { file: string; settings: Settings }[] {
  const managed = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
  const project = folder ? ["settings.json", "settings.local.json"].map((name) => join(folder, ".claude", name)) : [];
  return [join(cliHome(), "settings.json"), ...project, join(managed, "managed-settings.json")].map((file) => {
    return { file, settings: readJson<Settings>(file) ?? {} };
  });
}

/** The variables and the settings with which the owner, or the project in `folder`, chooses a provider. */
export function readProvider(folder?: string): { env: Record<string, string>; settings: Record<string, unknown> } {
  const all = readSettings(folder).map(({ settings }) => settings);
  const variables = [readJson<Settings>(accountFile()) ?? {}, ...all]
    .flatMap(({ env }) => Object.entries(env ?? {}))
    .filter(([name]) => PROVIDER_VARIABLE.test(name));
  return {
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
    settings: Object.fromEntries(all.flatMap(Object.entries).filter(([name]) => PROVIDER_SETTINGS.includes(name))),
  };
}

/** Why a builder in this folder would have no shell. No option overrides these rules, and nobody is there to ask. */
export function findShellBan(folder: string): string | undefined {
  for (const { file, settings } of readSettings(folder)) {
    for (const list of ["ask", "deny"] as const) {
      const rules = [settings.permissions?.[list]].flat();
      const rule = rules.find((each) => /^Bash(\(:?\*\))?$/.test(String(each)));
      if (rule) return `${file} has "${rule}" in permissions.${list}, which leaves a builder without a shell`;
    }
  }
  return undefined;
}

function findStoredLogin({ checkout }: Partial<Agent>): Login | undefined {
  const { env, settings } = readProvider(checkout);
  const provider = METERED_VARIABLES.find((name) => isSet(env[name])) ?? (settings.apiKeyHelper && "apiKeyHelper");
  if (provider) return { source: `${provider} in Claude Code's settings`, metered: true, isProvider: true };

  const account = readJson<{ primaryApiKey?: string; oauthAccount?: object }>(accountFile());
  if (account?.primaryApiKey) return { source: "the API key that Claude Code has stored", metered: true };
  const file = join(cliHome(), ".credentials.json");
  if (!account?.oauthAccount && !existsSync(file)) return undefined;
  // On macOS the token is in the Keychain, and only the account is in a file.
  const inKeyring = process.platform === "darwin";
  const refreshToken = readJson<{ claudeAiOauth?: { refreshToken?: string } }>(file)?.claudeAiOauth?.refreshToken;
  return { source: "the Claude login", metered: false, inKeyring, isRenewable: inKeyring || Boolean(refreshToken) };
}

export const setup: CliSetup = {
  installCommand: "npm install -g @anthropic-ai/claude-code",
  loginCommand: "claude auth login",
  testedVersion: "2.1.358",
  credentialVariables: {
    ...Object.fromEntries(METERED_VARIABLES.map((name) => [name, true])),
    CLAUDE_CODE_OAUTH_TOKEN: false,
  },
  findStoredLogin,
  findShellBan,
  findModelToPrice: () => undefined,
};

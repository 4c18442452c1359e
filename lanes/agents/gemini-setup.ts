// Where Gemini CLI keeps its login, and which kind it is.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Agent } from "../../config/config.ts";
import { isFile } from "../process/programs.ts";
import { contains } from "../sandbox/mount-rules.ts";
import type { CliSetup, Login } from "./agent.ts";
import { GOOGLE_PROJECT_VARIABLES } from "./cloud-access.ts";

export const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
const ADDRESS_VARIABLES = ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"];
const MODEL_ALIAS = /^(auto.*|pro|flash|flash-lite)$/;

export const cliHome = (): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");

function readHomeFile(name: string): string {
  const file = join(cliHome(), name);
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

// The owner's settings may hold comments, so they are not parsed.
export const readLoginType = (): string | undefined =>
  /^(?!\s*\/\/).*"selectedType"\s*:\s*"([^"]+)"/m.exec(readHomeFile("settings.json"))?.[1];

/** The `.env` files that Gemini may load when the owner starts it in this folder, the nearest first. */
function listDotenvs(checkout = homedir()): string[] {
  const folders = [checkout];
  // Above the home folder, other users may write.
  for (
    let folder = dirname(checkout);
    contains(homedir(), folder) && !folders.includes(folder);
    folder = dirname(folder)
  )
    folders.push(folder);
  return [...folders, dirname(cliHome())]
    .flatMap((one) => [join(one, ".gemini/.env"), join(one, ".env")])
    .filter((file) => isFile(file));
}

/** The Google Cloud project, location and gateway, from the environment or else from those files, which a run does not load. */
export function readProject(checkout?: string): Record<string, string> {
  const dotenv = listDotenvs(checkout)
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
  const entries = [...GOOGLE_PROJECT_VARIABLES, "GOOGLE_CLOUD_LOCATION", ...ADDRESS_VARIABLES].flatMap((name) => {
    const value = process.env[name] || new RegExp(`^(?:export )?${name}=["']?([^\\s"'#]+)`, "m").exec(dotenv)?.[1];
    return value ? [[name, value]] : [];
  });
  return Object.fromEntries(entries);
}

function findStoredLogin({ checkout }: Partial<Agent>): Login | undefined {
  const type = readLoginType();
  const has = (name: string): boolean => existsSync(join(cliHome(), name));
  const source = `the stored ${type} login`;
  // Vertex AI uses the cloud's own credentials.
  if (type === "vertex-ai") return { source, metered: true };
  if (type === "gemini-api-key") {
    if (has("gemini-credentials.json")) return { source, metered: true };
    // A key that was typed into Gemini is kept in the keyring. One from the environment has to be named instead.
    if (process.env.GEMINI_API_KEY) return undefined;
    const keyringFix = "Set GEMINI_API_KEY where Nightmill is started, and name it in the agent's `env`.";
    return { source: "the API key in the system's keyring", metered: true, inKeyring: true, keyringFix };
  }
  if (!type || !LOGIN_FILES.some(has)) return undefined;
  if (type !== "oauth-personal") return { source, metered: true };
  const login = { source, metered: false, isRenewable: true };
  if (!has("oauth_creds.json") && process.env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE === "true") {
    const keyringFix = "Unset GEMINI_FORCE_ENCRYPTED_FILE_STORAGE, and log in again with `gemini`.";
    if (!has("gemini-credentials.json")) Object.assign(login, { inKeyring: true, keyringFix });
  }
  if (GOOGLE_PROJECT_VARIABLES.some((name) => readProject(checkout)[name])) return login;
  const fix = `Set GOOGLE_CLOUD_PROJECT where Nightmill is started, or in ${join(cliHome(), ".env")}.`;
  return { ...login, problem: { detail: "a Google login needs a Google Cloud project, and none is set", fix } };
}

export const setup: CliSetup = {
  installCommand: "npm install -g @google/gemini-cli",
  loginCommand: "gemini",
  testedVersion: "0.72.0",
  credentialVariables: { GEMINI_API_KEY: true, GOOGLE_GENAI_USE_VERTEXAI: true },
  findStoredLogin,
  findModelToPrice: ({ model }) => (model && !MODEL_ALIAS.test(model) ? model : undefined),
};

import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { findPaths, makePrivateFolder } from "../../config/paths.ts";
import type { AgentCall, AskCall, BuildCall, CliSetup } from "./agent.ts";
import { listFolder } from "./cli-files.ts";
import { findLogin } from "./login.ts";
import { type LaunchSpec, withEmptyFolder } from "./run.ts";

const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
const KEY_TYPES: Record<string, string> = { GEMINI_API_KEY: "gemini-api-key", GOOGLE_GENAI_USE_VERTEXAI: "vertex-ai" };
const READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
const cliHome = (): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
const chatsFolder = ({ checkout }: AgentCall): string => join(findPaths(checkout).logs, "gemini-chats");

export const setup: CliSetup = {
  installCommand: "npm install -g @google/gemini-cli",
  loginCommand: "gemini",
  testedVersion: "0.72.0",
  credentialVariables: { GEMINI_API_KEY: true, GOOGLE_GENAI_USE_VERTEXAI: true },
  findStoredLogin() {
    const type = readLoginType();
    const stored = LOGIN_FILES.some((name) => existsSync(join(cliHome(), name)));
    return type && stored ? { source: `the stored ${type} login`, metered: type !== "oauth-personal" } : undefined;
  },
};

/**
 * Gemini takes settings only from files, and always sends the GEMINI.md in its home. So each run gets a home of its own
 * with a copy of the login, and the owner's stays hidden.
 */
export function withGeminiHome<Result>(
  call: BuildCall | AskCall,
  use: (home: Pick<LaunchSpec, "env" | "access">) => Promise<Result>,
): Promise<Result> {
  return withEmptyFolder(async (home) => {
    const folder = join(home, ".gemini");
    const isReviewer = "material" in call;
    await mkdir(folder);
    await writeFile(join(folder, "settings.json"), JSON.stringify(buildSettings(call)));
    for (const name of [...LOGIN_FILES, ...(isReviewer ? [] : ["GEMINI.md"])]) {
      if (existsSync(join(cliHome(), name))) await copyFile(join(cliHome(), name), join(folder, name));
    }
    // The relaunch only raises the heap limit, and costs a second start.
    const env = { GEMINI_CLI_HOME: home, GEMINI_CLI_NO_RELAUNCH: "true" };
    if (isReviewer) {
      const system = join(folder, "system.md");
      await writeFile(system, "You answer one question. Follow the instructions that it starts with.\n");
      // Gemini ignores a folder's GEMINI.md files only if it treats the folder as untrusted.
      const isolated = { ...env, GEMINI_SYSTEM_MD: system, GEMINI_RESTRICTED_MODE: "true" };
      return use({ env: isolated, access: { writable: [home] } });
    }
    // A builder's conversations are kept outside the temporary home, so that a later attempt can resume them.
    makePrivateFolder(chatsFolder(call));
    await symlink(chatsFolder(call), join(folder, "tmp"));
    return use({ env, access: { writable: [home, chatsFolder(call)] } });
  });
}

/** Finds the file of a builder's conversation, whichever worktree it took place in. */
export function findChat(call: AgentCall, id: string): string | undefined {
  return listFolder(chatsFolder(call))
    .map((project) => join(chatsFolder(call), project, "chats"))
    .flatMap((chats) => listFolder(chats).map((name) => join(chats, name)))
    .find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
}

function buildSettings(call: BuildCall | AskCall): object {
  const selectedType = KEY_TYPES[findLogin(call.agent, setup)?.source ?? ""] ?? readLoginType();
  const common = {
    security: { auth: { selectedType } },
    // Gemini emits no event for a retry. The default of ten takes four minutes, or fifty if the stream stalls.
    general: { enableAutoUpdate: false, maxAttempts: 4 },
    privacy: { usageStatisticsEnabled: false },
    advanced: { ignoreLocalEnv: true },
    experimental: { enableAgents: false },
    hooksConfig: { enabled: false },
    mcp: { allowed: ["none"] },
  };
  if (!("material" in call)) {
    const shell = { inactivityTimeout: Math.ceil(call.limits.totalMs / 1000) };
    return { ...common, tools: { shell }, context: { fileName: ["GEMINI.md", "AGENTS.md"] } };
  }
  return {
    ...common,
    tools: { core: call.readFolder ? READ_TOOLS : [] },
    // Otherwise Gemini refuses to start in an untrusted folder.
    security: { ...common.security, folderTrust: { enabled: false } },
    context: { includeDirectoryTree: false },
    skills: { enabled: false },
  };
}

// The owner's settings may hold comments, so they are not parsed.
function readLoginType(): string | undefined {
  const file = join(cliHome(), "settings.json");
  return existsSync(file)
    ? /^(?!\s*\/\/).*"selectedType"\s*:\s*"([^"]+)"/m.exec(readFileSync(file, "utf8"))?.[1]
    : undefined;
}

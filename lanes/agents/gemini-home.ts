import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { findPaths, makePrivateFolder } from "../../config/paths.ts";
import type { AskCall, BuildCall, Call, Setup } from "./agent.ts";
import { findLogin } from "./login.ts";
import { namesIn } from "./own-folder.ts";
import { type Launch, withEmptyFolder } from "./run.ts";

const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
const KEY_TYPES: Record<string, string> = { GEMINI_API_KEY: "gemini-api-key", GOOGLE_GENAI_USE_VERTEXAI: "vertex-ai" };
const READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
const ownFolder = (): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
const chatsFolder = ({ checkout }: Call): string => join(findPaths(checkout).logs, "gemini-chats");

export const setup: Setup = {
  install: "npm install -g @google/gemini-cli",
  logIn: "gemini",
  tested: "0.72.0",
  keys: { GEMINI_API_KEY: true, GOOGLE_GENAI_USE_VERTEXAI: true },
  storedLogin() {
    const type = chosenLoginType();
    const stored = LOGIN_FILES.some((name) => existsSync(join(ownFolder(), name)));
    return type && stored ? { source: `the stored ${type} login`, metered: type !== "oauth-personal" } : undefined;
  },
};

/**
 * Gemini takes settings only from files, and always sends the GEMINI.md in its home. So each run gets a home of its own
 * with a copy of the login, and the owner's stays hidden.
 */
export function withGeminiHome<Result>(
  call: BuildCall | AskCall,
  use: (home: Pick<Launch, "env" | "access">) => Promise<Result>,
): Promise<Result> {
  return withEmptyFolder(async (home) => {
    const folder = join(home, ".gemini");
    const reviews = "material" in call;
    await mkdir(folder);
    await writeFile(join(folder, "settings.json"), JSON.stringify(settingsFor(call)));
    for (const name of [...LOGIN_FILES, ...(reviews ? [] : ["GEMINI.md"])]) {
      if (existsSync(join(ownFolder(), name))) await copyFile(join(ownFolder(), name), join(folder, name));
    }
    // The relaunch only raises the heap limit, and costs a second start.
    const env = { GEMINI_CLI_HOME: home, GEMINI_CLI_NO_RELAUNCH: "true" };
    if (reviews) {
      const system = join(folder, "system.md");
      await writeFile(system, "You answer one question. Follow the instructions that it starts with.\n");
      // Only distrust of the folder keeps out the GEMINI.md files in it.
      const isolated = { ...env, GEMINI_SYSTEM_MD: system, GEMINI_RESTRICTED_MODE: "true" };
      return use({ env: isolated, access: { writable: [home] } });
    }
    // A builder's conversations outlive the home, for the repair.
    makePrivateFolder(chatsFolder(call));
    await symlink(chatsFolder(call), join(folder, "tmp"));
    return use({ env, access: { writable: [home, chatsFolder(call)] } });
  });
}

/** The record of a builder's conversation, in whichever worktree it took place. */
export function findChat(call: Call, id: string): string | undefined {
  return namesIn(chatsFolder(call))
    .map((project) => join(chatsFolder(call), project, "chats"))
    .flatMap((chats) => namesIn(chats).map((name) => join(chats, name)))
    .find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
}

function settingsFor(call: BuildCall | AskCall): object {
  const selectedType = KEY_TYPES[findLogin(call.agent, setup)?.source ?? ""] ?? chosenLoginType();
  const common = {
    security: { auth: { selectedType } },
    // Retries show in no event, and ten take four minutes, or fifty if the stream stalls.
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
    // Otherwise Gemini refuses to start in a folder that it distrusts.
    security: { ...common.security, folderTrust: { enabled: false } },
    context: { includeDirectoryTree: false },
    skills: { enabled: false },
  };
}

// The owner's settings may hold comments, so they are not parsed.
function chosenLoginType(): string | undefined {
  const file = join(ownFolder(), "settings.json");
  return existsSync(file)
    ? /^(?!\s*\/\/).*"selectedType"\s*:\s*"([^"]+)"/m.exec(readFileSync(file, "utf8"))?.[1]
    : undefined;
}

import { existsSync } from "node:fs";
import { copyFile, mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import { findPaths, makePrivateFolder } from "../../config/paths.ts";
import type { AgentCall, AskCall, BuildCall } from "./agent.ts";
import { isCapped } from "./billing.ts";
import { cloudAccess } from "./cloud-access.ts";
import { undoLastRewind } from "./gemini-chat.ts";
import { cliHome, LOGIN_FILES, readLoginType, readProject, setup } from "./gemini-setup.ts";
import { followUsage, telemetryVariables } from "./gemini-usage.ts";
import { findLogin, keyringAccess } from "./login.ts";
import { type LaunchSpec, mergeAccess } from "./run.ts";

export { setup };

const KEY_TYPES: Record<string, string> = { GEMINI_API_KEY: "gemini-api-key", GOOGLE_GENAI_USE_VERTEXAI: "vertex-ai" };
const READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
/** Each use is a model call, one reply can start many at once, and a search has a fee that no token count shows. */
const WEB_TOOLS = ["google_web_search", "web_fetch"];
export const chatsFolder = ({ checkout }: AgentCall): string => join(findPaths(checkout).logs, "gemini-chats");

/**
 * Gemini takes settings only from files, and always sends the GEMINI.md in its home. So each run gets a home of its own
 * with a copy of the login, and the owner's stays hidden.
 */
export function withGeminiHome<Result>(
  call: BuildCall | AskCall,
  use: (home: Pick<LaunchSpec, "args" | "env" | "access" | "follow">) => Promise<Result>,
): Promise<Result> {
  return withEmptyFolder(async (home) => {
    const folder = join(home, ".gemini");
    const isReviewer = "material" in call;
    await mkdir(folder);
    await writeFile(join(folder, "settings.json"), JSON.stringify(buildSettings(call)));
    for (const name of [...LOGIN_FILES, ...(isReviewer ? [] : ["GEMINI.md"])]) {
      if (existsSync(join(cliHome(), name))) await copyFile(join(cliHome(), name), join(folder, name));
    }
    const telemetry = join(home, "telemetry.json");
    const files = { chats: join(folder, "tmp"), responses: join(home, "responses.json"), telemetry };
    const args = hasCap(call) ? ["--record-responses", files.responses] : [];
    const env = {
      ...readProject(call.checkout),
      ...telemetryVariables(telemetry),
      GEMINI_CLI_HOME: home,
      // The relaunch only raises the heap limit, and costs a second start.
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
    const access = mergeAccess(
      { writable: [home], passEnv: ["GEMINI_FORCE_ENCRYPTED_FILE_STORAGE"] },
      keyringAccess(findLogin(call.agent, setup), call),
      loginTypeOf(call) === "vertex-ai" ? cloudAccess("google", process.env) : undefined,
    );
    const follow: LaunchSpec["follow"] = (recorder) => followUsage(files, recorder);
    if (isReviewer) {
      const system = join(folder, "system.md");
      await writeFile(system, "You answer one question. Follow the instructions that it starts with.\n");
      // Gemini ignores a folder's GEMINI.md files only if it treats the folder as untrusted.
      const isolated = { ...env, GEMINI_SYSTEM_MD: system, GEMINI_RESTRICTED_MODE: "true" };
      return use({ args, env: isolated, access, follow });
    }
    // A builder's conversations are kept outside the temporary home, so that a later attempt can resume them.
    makePrivateFolder(chatsFolder(call));
    if (call.resume) undoLastRewind(chatsFolder(call), call.resume.session.id);
    await symlink(chatsFolder(call), files.chats);
    return use({ args, env, access: mergeAccess(access, { writable: [chatsFolder(call)] }), follow });
  });
}

const hasCap = ({ agent }: AgentCall): boolean => isCapped(agent, findLogin(agent, setup)?.metered);

const loginTypeOf = ({ agent }: AgentCall): string | undefined =>
  KEY_TYPES[findLogin(agent, setup)?.source ?? ""] ?? readLoginType();

function buildSettings(call: BuildCall | AskCall): object {
  const common = {
    security: { auth: { selectedType: loginTypeOf(call) } },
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
    const exclude = hasCap(call) ? WEB_TOOLS : [];
    // Gemini's file tools refuse any path outside the folders that it is given.
    const includeDirectories = call.logsFolder ? [call.logsFolder] : [];
    return {
      ...common,
      tools: { shell, exclude },
      context: { fileName: ["GEMINI.md", "AGENTS.md"], includeDirectories },
    };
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

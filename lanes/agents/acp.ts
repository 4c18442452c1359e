import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../config/config.ts";
import type { AcpRequest } from "./acp-client.ts";
import { prepareOpencode, withFirstStartAlone } from "./acp-opencode.ts";
import { readOpencodeCalls } from "./acp-opencode-calls.ts";
import type { Adapter, AdapterResult, AskCall, BuildCall } from "./agent.ts";
import { askAgent, buildAskPrompt } from "./ask.ts";
import { setup as geminiSetup, withGeminiHome } from "./gemini-home.ts";
import { findLogin } from "./login.ts";
import { type LaunchSpec, runAgent } from "./run.ts";

/** Where known servers keep their login and conversations. Any other server needs `sandbox.writable`. */
const SERVER_FOLDERS: Record<string, { writable: string[]; readable: string[] }> = {
  agy: { writable: [".gemini/antigravity-cli"], readable: [".gemini/antigravity-cli/settings.json", ".gemini/config"] },
};

/** Whether the command names this program before its first option, as `npx @google/gemini-cli --acp` does. */
function startsProgram({ command = "" }: Agent, program: string): boolean {
  const [words = ""] = command.replace(/^npx (-y|--yes)/, "").split(/\s-/);
  return new RegExp(`(^|[\\s/])${program}(-cli|-ai|\\.js)?(@\\S+)?['"]?(\\s|$)`).test(words);
}

/** Any Agent Client Protocol server. */
export const acp: Adapter = {
  build(wanted) {
    // opencode would go on working in the folder where the conversation began.
    const hasMoved = startsProgram(wanted.agent, "opencode") && wanted.resume?.session.carried?.cwd !== wanted.cwd;
    const call = hasMoved ? { ...wanted, resume: undefined } : wanted;
    return runServer(call, (buildLaunchSpec) => runAgent(call, { ...buildLaunchSpec, cwd: call.cwd }));
  },
  ask: (call) => runServer(call, (buildLaunchSpec) => askAgent(call, buildLaunchSpec)),
  listIsolationGaps(agent) {
    if (startsProgram(agent, "gemini")) return [];
    if (startsProgram(agent, "opencode"))
      return ["The AGENTS.md, `instructions` and plugins in your own opencode settings."];
    return [
      "The server's own instruction files and MCP servers: the protocol cannot switch them off.",
      "Tools that the server runs without asking for permission. Every request for permission is refused.",
    ];
  },
};

async function runServer(
  call: BuildCall | AskCall,
  run: (buildLaunchSpec: Omit<LaunchSpec, "cwd">) => Promise<AdapterResult>,
): Promise<AdapterResult> {
  // The SDK and its schemas are slow to load, and most nights do not need them.
  const { createAcpClient } = await import("./acp-client.ts");
  const request =
    "material" in call
      ? {
          prompt: buildAskPrompt(call),
          allowsTool: (kind = "") => Boolean(call.readFolder) && /^(read|search)$/.test(kind),
        }
      : { prompt: (call.resume ?? call).prompt, session: call.resume?.session, allowsTool: () => true };
  const buildLaunchSpec = (
    server: Pick<AcpRequest, "metered" | "readCalls" | "onOpened"> = {},
  ): Pick<LaunchSpec, "args" | "createParser"> => ({
    args: [],
    createParser: (recorder, cwd) => createAcpClient({ ...request, ...server, cwd, model: call.agent.model }, recorder),
  });
  if (startsProgram(call.agent, "gemini")) {
    return withGeminiHome(call, (home) =>
      run({ ...buildLaunchSpec({ metered: findLogin(call.agent, geminiSetup)?.metered }), ...home }),
    );
  }
  if (startsProgram(call.agent, "opencode")) {
    return withFirstStartAlone((onOpened) =>
      run({ ...prepareOpencode(call), ...buildLaunchSpec({ onOpened, readCalls: readOpencodeCalls }) }),
    );
  }
  const folders = Object.entries(SERVER_FOLDERS).find(([program]) => startsProgram(call.agent, program))?.[1];
  const atHome = (paths: string[] = []): string[] => paths.map((path) => join(homedir(), path));
  return run({
    ...buildLaunchSpec(),
    access: { writable: atHome(folders?.writable), readable: atHome(folders?.readable) },
  });
}

import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../config/config.ts";
import type { Adapter, AskCall, BuildCall, Run } from "./agent.ts";
import { setup as geminiSetup, withGeminiHome } from "./gemini-home.ts";
import { findLogin } from "./login.ts";
import { runQuestion, wholeQuestion } from "./question.ts";
import { type Launch, runAgent } from "./run.ts";

/** The protocol does not say where a server keeps its login and conversations. Others need `sandbox.writable`. */
const OWN_FOLDERS: Record<string, { writable: string[]; readable: string[] }> = {
  agy: { writable: [".gemini/antigravity-cli"], readable: [".gemini/antigravity-cli/settings.json", ".gemini/config"] },
  opencode: {
    writable: [".local/share/opencode", ".local/state/opencode", ".cache/opencode"],
    readable: [".config/opencode"],
  },
};

/** Whether the command names this program before its first option, as `npx @google/gemini-cli --acp` does. */
function starts({ command = "" }: Agent, program: string): boolean {
  const [words = ""] = command.replace(/^npx (-y|--yes)/, "").split(/\s-/);
  return new RegExp(`(^|[\\s/])${program}(-cli|-ai|\\.js)?(@\\S+)?['"]?(\\s|$)`).test(words);
}

/** Any Agent Client Protocol server. */
export const acp: Adapter = {
  build: (call) => serve(call, (launch) => runAgent(call, { ...launch, cwd: call.cwd })),
  ask: (call) => serve(call, (launch) => runQuestion(call, launch)),
  leaks: (agent) =>
    starts(agent, "gemini")
      ? []
      : [
          "The server's own instruction files and MCP servers: the protocol cannot switch them off.",
          "Tools that the server runs without asking; every one that it asks for is refused.",
        ],
};

async function serve(call: BuildCall | AskCall, run: (launch: Omit<Launch, "cwd">) => Promise<Run>): Promise<Run> {
  // The SDK and its schemas are slow to load, and most nights do not need them.
  const { converse } = await import("./acp-client.ts");
  const turn =
    "material" in call
      ? { prompt: wholeQuestion(call), allows: (kind = "") => Boolean(call.readFolder) && /^(read|search)$/.test(kind) }
      : { prompt: (call.resume ?? call).prompt, session: call.resume?.session, allows: () => true };
  const launch = (metered?: boolean): Pick<Launch, "args" | "reader"> => ({
    args: [],
    reader: (watch, cwd) => converse({ ...turn, cwd, metered, model: call.agent.model }, watch),
  });
  if (starts(call.agent, "gemini")) {
    return withGeminiHome(call, (home) => run({ ...home, ...launch(findLogin(call.agent, geminiSetup)?.metered) }));
  }
  const folders = Object.entries(OWN_FOLDERS).find(([program]) => starts(call.agent, program))?.[1];
  const atHome = (paths: string[] = []): string[] => paths.map((path) => join(homedir(), path));
  return run({ ...launch(), access: { writable: atHome(folders?.writable), readable: atHome(folders?.readable) } });
}

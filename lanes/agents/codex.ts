import { existsSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { Adapter, AdapterResult, AgentCall, AskCall } from "./agent.ts";
import { askAgent } from "./ask.ts";
import { isCapped } from "./billing.ts";
import { prepareCliHome } from "./cli-files.ts";
import { cloudAccess } from "./cloud-access.ts";
import { createParser } from "./codex-events.ts";
import { readGatewaySettings, readProviderSettings } from "./codex-provider.ts";
import { withFreshLogin } from "./codex-renewal.ts";
import type { Totals } from "./codex-rollout.ts";
import { cliHome, findProvider, setup } from "./codex-setup.ts";
import { findLogin, keyringAccess } from "./login.ts";
import { type LaunchSpec, mergeAccess, parseJsonLines, runAgent } from "./run.ts";

const INSTRUCTIONS = ["AGENTS.md", "AGENTS.override.md"];
const READ_ONLY_ENTRIES = ["config.toml", ".env", "hooks.json", "rules", "prompts", "skills", "plugins", "packages"];
const instructionFiles = (): string[] => INSTRUCTIONS.map((name) => join(cliHome(), name));
const configArgs = (...settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
const disableArgs = (...features: string[]): string[] =>
  configArgs(...features.map((name) => `features.${name}=false`));

const EXTRAS_OFF = disableArgs("plugins", "hooks", "apps", "memories", "unbounded_connection_retries");

export const codex: Adapter = {
  setup,
  build(call) {
    const session = call.resume?.session;
    const args = [
      // Codex's own sandbox would block the caches and the builder socket that Nightmill's sandbox allows.
      ...["-s", "danger-full-access", "-C", call.cwd],
      // A login shell would reset the PATH.
      ...configArgs("allow_login_shell=false", 'shell_environment_policy.inherit="all"'),
      ...configArgs(`background_terminal_max_timeout=${call.limits.totalMs}`),
      // A search has a fee that no token count shows.
      ...(isCapped(call.agent) ? configArgs('web_search="disabled"') : []),
      ...(session ? ["resume", session.id] : []),
    ];
    const launch = buildLaunchSpec(call, args, (call.resume ?? call).prompt, session?.carried);
    return withFreshLogin(call, { ...launch, args: EXTRAS_OFF }, () => runAgent(call, { ...launch, cwd: call.cwd }));
  },
  ask: (call) =>
    withEmptyFolder(async (files) => {
      const write = async (name: string, text: string): Promise<string> => {
        await writeFile(join(files, name), text);
        return join(files, name);
      };
      const catalog = await buildCatalogWithoutTools(call, files);
      if (typeof catalog !== "string") return catalog;
      const { settings, env } = readProviderSettings(call.agent);
      const args = [
        ...["--ignore-user-config", "--ignore-rules", ...configArgs(...settings)],
        // Codex's sandbox cannot start inside Nightmill's, which already keeps the folder read-only.
        ...["-s", call.readFolder && call.sandbox.confines ? "danger-full-access" : "read-only"],
        ...["--output-schema", await write("schema.json", JSON.stringify(call.schema))],
        ...disableArgs("view_image", "goals", "sleep_tool", "image_generation", "tool_suggest"),
        ...(call.readFolder ? [] : disableArgs("shell_tool")),
        ...configArgs("project_doc_max_bytes=0", 'web_search="disabled"', "skills.include_instructions=false"),
        ...configArgs("tools.experimental_request_user_input.enabled=false"),
        ...configArgs(`model_catalog_json=${JSON.stringify(await write("models.json", catalog))}`),
        ...configArgs(`model_instructions_file=${JSON.stringify(await write("instructions.md", call.instructions))}`),
      ];
      const { access, ...rest } = buildLaunchSpec(call, args, call.material);
      const isolated = mergeAccess(access, { readable: [files], hidden: instructionFiles() });
      return withFreshLogin(call, { args: EXTRAS_OFF, access }, () =>
        askAgent(call, { ...rest, env, access: isolated }),
      );
    }),
  listIsolationGaps: () => [
    ...instructionFiles()
      .filter((file) => existsSync(file) && statSync(file).size > 0)
      .map((file) => `With \`sandbox: off\`, ${file}: Codex has no option to ignore it.`),
    "With `review.tools: read`, a shell inside the sandbox, with the network: Codex has no tool that only reads files.",
  ],
};

function buildLaunchSpec(call: AgentCall, args: string[], prompt: string, before?: Totals): Omit<LaunchSpec, "cwd"> {
  // `$name` pulls in the skill of that name, and `[$any](path)` the skill or plugin at that path.
  const mentioned = new Set(prompt.match(/(?<=\$)[\w:-]+/g));
  const skills = [...mentioned].map((name) => `{name="${name}",enabled=false}`);
  const unlinked = prompt.replace(/(\[[$@][\w:-]+\]\s*)(?=\([^()\n]*(?::\/\/|SKILL\.md))/gi, "$1\\");
  return {
    args: [
      ...["exec", "--json", "--skip-git-repo-check", ...(call.agent.model ? ["-m", call.agent.model] : [])],
      ...configArgs(
        'approval_policy="never"',
        "agents.enabled=false",
        "skills.bundled.enabled=false",
        "notify=[]",
        `skills.config=[${skills}]`,
        ...readGatewaySettings(call.agent),
      ),
      ...EXTRAS_OFF,
      ...args,
      "-",
    ],
    input: unlinked,
    access: mergeAccess(
      prepareCliHome(cliHome(), [...READ_ONLY_ENTRIES, ...INSTRUCTIONS]),
      { passEnv: ["CODEX_HOME", "TZ"] },
      keyringAccess(findLogin(call.agent, setup), call),
      findProvider(call.agent) === "amazon-bedrock" ? cloudAccess("aws", process.env) : undefined,
    ),
    createParser: (recorder) => createParser(call, recorder, before),
  };
}

/** Flags cannot remove the tools that the model catalog grants, so reviewers get a copy of it that grants none. */
async function buildCatalogWithoutTools(call: AskCall, cwd: string): Promise<string | AdapterResult> {
  let catalog = "";
  const run = await runAgent(call, {
    args: ["debug", "models", "--bundled"],
    cwd,
    access: prepareCliHome(cliHome(), READ_ONLY_ENTRIES),
    createParser: (recorder) => ({
      parseLine: parseJsonLines<{ models: Record<string, unknown>[] }>(recorder, ({ models }) => {
        const none = { apply_patch_tool_type: null, experimental_supported_tools: [], supports_search_tool: false };
        const bare = models.map(({ tool_mode: _, multi_agent_version: __, ...model }) => ({ ...model, ...none }));
        catalog = JSON.stringify({ models: bare });
      }),
    }),
  });
  return catalog || run;
}

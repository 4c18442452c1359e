import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import { secretsInFile } from "../../common/secret-values.ts";
import { addSecrets } from "../../common/secrets.ts";
import type { Adapter, AgentCall, BuildCall } from "./agent.ts";
import { askAgent } from "./ask.ts";
import { isCapped } from "./billing.ts";
import { createParser } from "./claude-events.ts";
import { accountFile, CLOUDS, cliHome, findShellBan, readProvider, setup } from "./claude-setup.ts";
import { prepareCliHome } from "./cli-files.ts";
import { cloudAccess } from "./cloud-access.ts";
import { findLogin, isSet, keyringAccess, namedVariables } from "./login.ts";
import { type LaunchSpec, mergeAccess, notStarted, PROMPT_PREFIX, runAgent } from "./run.ts";

const READ_ONLY_ENTRIES = [
  "settings.json",
  "CLAUDE.md",
  "hooks",
  "rules",
  "agents",
  "commands",
  "skills",
  "plugins",
  "local",
];
const TOOLS = "Bash,Edit,Write,Read,Glob,Grep";
/** A command that never ends is stopped at this share of `limits.silence`, so that the model can still recover. */
const SHELL_SHARE_OF_SILENCE = 0.8;

export const claude: Adapter = {
  setup,
  async build(call) {
    const ban = findShellBan(call.cwd);
    if (ban) return notStarted({ kind: "misconfigured", reason: ban, mayBeTask: true });
    // The CLI's own limit is checked before its next request, but goes by its own prices and binds a subscription too.
    const stopsItself = Boolean(call.allowanceUsd) && !call.agent.price && isCapped(call.agent);
    const args = [
      ...permissionArgs(call),
      ...(call.logsFolder ? ["--add-dir", call.logsFolder] : []),
      ...["--permission-prompts", "none", "--tools", TOOLS],
      ...(stopsItself ? ["--max-budget-usd", String(call.allowanceUsd)] : []),
      ...(call.resume ? ["--resume", call.resume.session.id] : []),
    ];
    // As root, Claude Code bypasses permissions only if it is told that it is confined.
    const env: LaunchSpec["env"] = call.sandbox.confines && process.getuid?.() === 0 ? { IS_SANDBOX: "1" } : {};
    const request = { args, env, stopsItself, prompt: (call.resume ?? call).prompt };
    return withLaunchSpec(call, request, (launch) => runAgent(call, { ...launch, cwd: call.cwd }));
  },
  ask(call) {
    const args = [
      ...["--safe-mode", "--restricted", "--setting-sources", "", "--disable-slash-commands"],
      ...["--no-session-persistence", "--tools", call.readFolder ? "Read,Glob,Grep" : ""],
      ...["--system-prompt", call.instructions, "--json-schema", JSON.stringify(call.schema)],
    ];
    const request = { args, env: { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" }, prompt: call.material };
    return withLaunchSpec(call, request, (launch) => askAgent(call, launch));
  },
  listIsolationGaps: () => [],
};

/** Where Nightmill's sandbox confines the run, the CLI's own checks would only deny /tmp and library sources. */
const permissionArgs = ({ sandbox }: BuildCall): string[] =>
  sandbox.confines
    ? // A setting can forbid the bypass, and the tools must then still work.
      ["--permission-mode", "bypassPermissions", "--allowedTools", TOOLS]
    : ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

interface Request extends Pick<LaunchSpec, "args" | "env"> {
  prompt: string;
  stopsItself?: boolean;
}

function withLaunchSpec<Result>(
  call: AgentCall,
  request: Request,
  use: (launch: Omit<LaunchSpec, "cwd">) => Promise<Result>,
): Promise<Result> {
  const content = PROMPT_PREFIX + request.prompt;
  // A reviewer loads no settings, and a worktree lacks the untracked ones. Neither may go past the owner's gateway.
  const provider = readProvider(call.checkout);
  return withEmptyFolder((temp) => {
    // In a file, since any user of the machine can read a command line.
    const settingsFile = join(temp, "settings.json");
    writeFileSync(settingsFile, JSON.stringify({ ...provider.settings, ...buildSettings(call, provider.env) }));
    return use({
      args: [
        ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
        ...["--input-format", "stream-json", "--strict-mcp-config"],
        ...["--settings", settingsFile],
        ...(call.agent.model ? ["--model", call.agent.model] : []),
        ...request.args,
      ],
      // With `client_composed` the text is sent as it is, and `@path` mentions are not expanded.
      input: `${JSON.stringify({ type: "user", client_composed: true, message: { role: "user", content } })}\n`,
      env: {
        ...provider.env,
        ...request.env,
        // No updates and no telemetry, which would also carry a gateway's key to Anthropic.
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
        // On macOS, Claude Code and zsh's here-documents use /tmp whatever TMPDIR says, and the sandbox closes that.
        CLAUDE_CODE_TMPDIR: temp,
        TMPPREFIX: join(temp, "zsh"),
      },
      access: mergeAccess(prepareAccess(call, provider.env), { writable: [temp], readable: [settingsFile] }),
      createParser: (recorder) => createParser(call, recorder, request.stopsItself),
    });
  });
}

function buildSettings({ limits: { totalMs, silenceMs } }: AgentCall, providerEnv: Record<string, string>): object {
  const shellMs = Math.min(totalMs, Math.round((silenceMs ?? Number.POSITIVE_INFINITY) * SHELL_SHARE_OF_SILENCE));
  return {
    disableAllHooks: true,
    autoMemoryEnabled: false,
    // The CLI's sandbox cannot start inside Nightmill's, and would close the socket of `nightmill check`.
    sandbox: { enabled: false },
    env: {
      ...providerEnv,
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      BASH_DEFAULT_TIMEOUT_MS: String(shellMs),
      BASH_MAX_TIMEOUT_MS: String(totalMs),
    },
  };
}

/** `env` is from the owner's checkout, because a builder could write settings that ask for a cloud's credentials. */
function prepareAccess(call: AgentCall, env: Record<string, string>): LaunchSpec["access"] {
  addSecrets(secretsInFile("settings.json", JSON.stringify(env)));
  const given = { ...namedVariables(call.agent), ...env };
  const clouds = Object.entries(CLOUDS).filter(([name]) => isSet(given[name]));
  return mergeAccess(
    prepareCliHome(cliHome(), READ_ONLY_ENTRIES),
    { readable: [accountFile()].filter(existsSync), passEnv: ["CLAUDE_CONFIG_DIR"] },
    keyringAccess(findLogin(call.agent, setup), call),
    ...clouds.map(([, cloud]) => cloudAccess(cloud, { ...process.env, ...env })),
  );
}

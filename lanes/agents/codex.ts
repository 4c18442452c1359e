import { existsSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { Adapter, AdapterResult, AgentCall, AskCall, CliSetup } from "./agent.ts";
import { askAgent } from "./ask.ts";
import { prepareCliHome, readJson } from "./cli-files.ts";
import { type Rollout, readRollout, type Totals, usageBetween } from "./codex-rollout.ts";
import { findLogin } from "./login.ts";
import { outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { RunRecorder } from "./recorder.ts";
import { type LaunchSpec, mergeAccess, type OutputParser, parseJsonLines, runAgent, withEmptyFolder } from "./run.ts";

const INSTRUCTIONS = ["AGENTS.md", "AGENTS.override.md"];
const READ_ONLY_ENTRIES = ["config.toml", ".env", "hooks.json", "rules", "prompts", "skills", "plugins", "packages"];
const cliHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");
const instructionFiles = (): string[] => INSTRUCTIONS.map((name) => join(cliHome(), name));
const configArgs = (...settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
const disableArgs = (...features: string[]): string[] =>
  configArgs(...features.map((name) => `features.${name}=false`));

const setup: CliSetup = {
  installCommand: "npm install -g @openai/codex",
  loginCommand: "codex login",
  testedVersion: "0.177.4",
  credentialVariables: { CODEX_API_KEY: true },
  findStoredLogin() {
    const auth = readJson<{ OPENAI_API_KEY?: string; tokens?: object }>(join(cliHome(), "auth.json"));
    if (auth?.OPENAI_API_KEY) return { source: "the API key that Codex has stored", metered: true };
    return auth?.tokens ? { source: "the ChatGPT login", metered: false } : undefined;
  },
};

export const codex: Adapter = {
  setup,
  async build(call) {
    const session = call.resume?.session;
    // The session file also covers a run that was killed before it could report its usage.
    const before = session ? ((await readRollout(cliHome(), session.id)).totals ?? session.carried) : undefined;
    const args = [
      // Codex's own sandbox would block the caches and the builder socket that Nightmill's sandbox allows.
      ...["-s", "danger-full-access", "-C", call.cwd],
      // A login shell would reset the PATH.
      ...configArgs("allow_login_shell=false", 'shell_environment_policy.inherit="all"'),
      ...configArgs(`background_terminal_max_timeout=${call.limits.totalMs}`),
      ...(session ? ["resume", session.id] : []),
    ];
    return runAgent(call, { ...buildLaunchSpec(call, args, (call.resume ?? call).prompt, before), cwd: call.cwd });
  },
  ask: (call) =>
    withEmptyFolder(async (files) => {
      const write = async (name: string, text: string): Promise<string> => {
        await writeFile(join(files, name), text);
        return join(files, name);
      };
      const catalog = await buildCatalogWithoutTools(call, files);
      if (typeof catalog !== "string") return catalog;
      const args = [
        ...["--ignore-user-config", "--ignore-rules"],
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
      return askAgent(call, { ...rest, access: isolated });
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
      ),
      ...disableArgs("plugins", "hooks", "apps", "memories", "unbounded_connection_retries"),
      ...args,
      "-",
    ],
    input: unlinked,
    access: mergeAccess(prepareCliHome(cliHome(), [...READ_ONLY_ENTRIES, ...INSTRUCTIONS]), {
      passEnv: ["CODEX_HOME", "TZ"],
    }),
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

interface Item {
  id: string;
  type: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  changes?: { path: string }[];
  tool?: string;
  query?: string;
}
type Event =
  | { type: "thread.started"; thread_id: string }
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "error"; message: string }
  | { type: "turn.completed"; usage: Totals }
  | { type: "turn.failed"; error: { message: string } };

const TOOLS: Record<string, string> = {
  command_execution: "shell",
  file_change: "edit",
  mcp_tool_call: "tool",
  web_search: "search",
};

function createParser({ agent }: AgentCall, recorder: RunRecorder, before?: Totals): OutputParser {
  const startedAt = Date.now();
  let reported: Totals | undefined;
  let failure: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "thread.started") {
      recorder.recordSession({ id: event.thread_id, carried: before });
    } else if (event.type === "item.started" || event.type === "item.completed") {
      const { id, type, text, message, command, changes, tool, query, aggregated_output } = event.item;
      const subject = command ?? changes?.map(({ path }) => path).join(" ") ?? tool ?? query;
      if (TOOLS[type] && !recorder.runningTools.has(id)) recorder.recordToolCall(id, TOOLS[type], subject);
      if (event.type === "item.started") return;
      recorder.recordToolResult(id, aggregated_output);
      if (type === "agent_message") recorder.recordMessage(text);
      if (type === "error" && message) recorder.recordNotice(message);
    } else if (event.type === "error" && event.message.startsWith("Reconnecting")) {
      recorder.recordRetry(event.message);
      // The first retry may renew a token; the rest change nothing.
      const [, reason, status] =
        /^Reconnecting\W+[2-9]\/\d+ \((unexpected status (40[14]).*)\)$/s.exec(event.message) ?? [];
      if (reason) recorder.abortRun(outcomeOfStatus(Number(status), reason));
    } else if (event.type === "turn.completed") {
      reported = event.usage;
      recorder.reportedOutcome = { kind: "finished" };
    } else if (event.type === "turn.failed") {
      failure = event.error.message;
      recorder.recordNotice(failure);
    }
  };
  return {
    parseLine: parseJsonLines(recorder, read),
    async finish() {
      const rollout = recorder.session ? await readRollout(cliHome(), recorder.session.id, startedAt) : {};
      const totals = reported ?? rollout.totals;
      const metered = rollout.quota?.overage || findLogin(agent, setup)?.metered;
      recorder.usage = { ...(totals && usageBetween(before, totals)), metered };
      recorder.quota = rollout.quota;
      recorder.model = rollout.model;
      if (recorder.session) recorder.session = { id: recorder.session.id, carried: totals ?? before };
      if (failure !== undefined) recorder.reportedOutcome = outcomeOfFailure(failure, rollout);
    },
  };
}

/** Codex has no error codes: the wording of its `turn.failed` event is all there is. */
function outcomeOfFailure(reason: string, { quota }: Rollout): AgentOutcome {
  if (/hit your usage limit|^Quota exceeded|out of credits|spend cap/i.test(reason)) {
    const spent = quota?.windows.filter(({ used }) => used >= 1).map(({ resetsAt }) => resetsAt) ?? [];
    const resetsAt =
      parseResetTime(reason) ?? parseResetDelay(reason, Date.now()) ?? (Math.max(0, ...spent) || undefined);
    return { kind: "out-of-quota", reason, resetsAt };
  }
  if (/(access|refresh) token|(log|sign) in again/i.test(reason)) return { kind: "needs-login", reason };
  // For HTTP 400, Codex passes on only the response body.
  const refused = /^\{|context window|flagged/i.test(reason);
  return outcomeOfStatus(refused ? 400 : Number(/status:? (\d{3})/.exec(reason)?.[1]) || undefined, reason);
}

/** Parses "try again at 8:33 AM" or "at Jan 5th, 2027 7:53 PM". It is local time without seconds, so round up. */
function parseResetTime(message: string): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/(\d)\w\w,/, "$1,") ?? new Date().toDateString();
  return time ? Date.parse(`${date} ${time}`) + 60_000 || undefined : undefined;
}

import { existsSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { Adapter, AskCall, Call, Run, Setup } from "./agent.ts";
import { type Rollout, readRollout, type Totals, usageBetween } from "./codex-rollout.ts";
import { findLogin } from "./login.ts";
import { outcomeOfStatus, resetAfter } from "./outcome.ts";
import { openOwnFolder, readJson } from "./own-folder.ts";
import { runQuestion } from "./question.ts";
import { joinAccess, jsonLines, type Launch, type Reader, runAgent, withEmptyFolder } from "./run.ts";
import type { Watch } from "./watch.ts";

const INSTRUCTIONS = ["AGENTS.md", "AGENTS.override.md"];
const GUARDED = ["config.toml", ".env", "hooks.json", "rules", "prompts", "skills", "plugins", "packages"];
const ownFolder = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");
const instructionFiles = (): string[] => INSTRUCTIONS.map((name) => join(ownFolder(), name));
const set = (...settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
const disable = (...features: string[]): string[] => set(...features.map((name) => `features.${name}=false`));

const setup: Setup = {
  install: "npm install -g @openai/codex",
  logIn: "codex login",
  tested: "0.177.4",
  keys: { CODEX_API_KEY: true },
  storedLogin() {
    const auth = readJson<{ OPENAI_API_KEY?: string; tokens?: object }>(join(ownFolder(), "auth.json"));
    if (auth?.OPENAI_API_KEY) return { source: "the API key that Codex has stored", metered: true };
    return auth?.tokens ? { source: "the ChatGPT login", metered: false } : undefined;
  },
};

export const codex: Adapter = {
  setup,
  async build(call) {
    const session = call.resume?.session;
    // The file also knows of a run that was killed before it could report.
    const before = session ? ((await readRollout(ownFolder(), session.id)).totals ?? session.carried) : undefined;
    const args = [
      // Codex's own sandbox would shut out the caches and the socket that Nightmill's lets in.
      ...["-s", "danger-full-access", "-C", call.cwd],
      // A login shell would reset the PATH.
      ...set("allow_login_shell=false", 'shell_environment_policy.inherit="all"'),
      ...set(`background_terminal_max_timeout=${call.limits.totalMs}`),
      ...(session ? ["resume", session.id] : []),
    ];
    return runAgent(call, { ...launch(call, args, (call.resume ?? call).prompt, before), cwd: call.cwd });
  },
  ask: (call) =>
    withEmptyFolder(async (files) => {
      const write = async (name: string, text: string): Promise<string> => {
        await writeFile(join(files, name), text);
        return join(files, name);
      };
      const catalog = await toollessCatalog(call, files);
      if (typeof catalog !== "string") return catalog;
      const args = [
        ...["--ignore-user-config", "--ignore-rules"],
        // Codex's sandbox cannot start inside Nightmill's, which keeps the folder read-only in its place.
        ...["-s", call.readFolder && call.sandbox.confines ? "danger-full-access" : "read-only"],
        ...["--output-schema", await write("schema.json", JSON.stringify(call.schema))],
        ...disable("view_image", "goals", "sleep_tool", "image_generation", "tool_suggest"),
        ...(call.readFolder ? [] : disable("shell_tool")),
        ...set("project_doc_max_bytes=0", 'web_search="disabled"', "skills.include_instructions=false"),
        ...set("tools.experimental_request_user_input.enabled=false"),
        ...set(`model_catalog_json=${JSON.stringify(await write("models.json", catalog))}`),
        ...set(`model_instructions_file=${JSON.stringify(await write("instructions.md", call.instructions))}`),
      ];
      const { access, ...rest } = launch(call, args, call.material);
      const isolated = joinAccess(access, { readable: [files], hidden: instructionFiles() });
      return runQuestion(call, { ...rest, access: isolated });
    }),
  leaks: () => [
    ...instructionFiles()
      .filter((file) => existsSync(file) && statSync(file).size > 0)
      .map((file) => `With \`sandbox: off\`, ${file}: Codex has no switch for it.`),
    "With `review.tools: read`, a shell inside the sandbox, with the network: Codex has no tool that only reads files.",
  ],
};

function launch(call: Call, args: string[], prompt: string, before?: Totals): Omit<Launch, "cwd"> {
  // `$name` pulls in the skill of that name, and `[$any](path)` the skill or plugin at that path.
  const mentioned = new Set(prompt.match(/(?<=\$)[\w:-]+/g));
  const skills = [...mentioned].map((name) => `{name="${name}",enabled=false}`);
  const unlinked = prompt.replace(/(\[[$@][\w:-]+\]\s*)(?=\([^()\n]*(?::\/\/|SKILL\.md))/gi, "$1\\");
  return {
    args: [
      ...["exec", "--json", "--skip-git-repo-check", ...(call.agent.model ? ["-m", call.agent.model] : [])],
      ...set(
        'approval_policy="never"',
        "agents.enabled=false",
        "skills.bundled.enabled=false",
        "notify=[]",
        `skills.config=[${skills}]`,
      ),
      ...disable("plugins", "hooks", "apps", "memories", "unbounded_connection_retries"),
      ...args,
      "-",
    ],
    input: unlinked,
    access: joinAccess(openOwnFolder(ownFolder(), [...GUARDED, ...INSTRUCTIONS]), {
      passEnv: ["CODEX_HOME", "TZ"],
    }),
    reader: (watch) => reader(call, watch, before),
  };
}

/** Flags cannot take away the tools that the model catalog grants, so reviewers get a copy that grants none. */
async function toollessCatalog(call: AskCall, cwd: string): Promise<string | Run> {
  let catalog = "";
  const run = await runAgent(call, {
    args: ["debug", "models", "--bundled"],
    cwd,
    access: openOwnFolder(ownFolder(), GUARDED),
    reader: (watch) => ({
      line: jsonLines<{ models: Record<string, unknown>[] }>(watch, ({ models }) => {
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

function reader({ agent }: Call, watch: Watch, before?: Totals): Reader {
  const startedAt = Date.now();
  let reported: Totals | undefined;
  let failure: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "thread.started") {
      watch.opened({ id: event.thread_id, carried: before });
    } else if (event.type === "item.started" || event.type === "item.completed") {
      const { id, type, text, message, command, changes, tool, query, aggregated_output } = event.item;
      const subject = command ?? changes?.map(({ path }) => path).join(" ") ?? tool ?? query;
      if (TOOLS[type] && !watch.runningTools.has(id)) watch.ran(id, TOOLS[type], subject);
      if (event.type === "item.started") return;
      watch.got(id, aggregated_output);
      if (type === "agent_message") watch.said(text);
      if (type === "error" && message) watch.noted(message);
    } else if (event.type === "error" && event.message.startsWith("Reconnecting")) {
      watch.retried(event.message);
      // The first retry may renew a token; the rest change nothing.
      const [, reason, status] =
        /^Reconnecting\W+[2-9]\/\d+ \((unexpected status (40[14]).*)\)$/s.exec(event.message) ?? [];
      if (reason) watch.endNow(outcomeOfStatus(Number(status), reason));
    } else if (event.type === "turn.completed") {
      reported = event.usage;
      watch.verdict = { kind: "finished" };
    } else if (event.type === "turn.failed") {
      failure = event.error.message;
      watch.noted(failure);
    }
  };
  return {
    line: jsonLines(watch, read),
    async end() {
      const rollout = watch.session ? await readRollout(ownFolder(), watch.session.id, startedAt) : {};
      const totals = reported ?? rollout.totals;
      const metered = rollout.quota?.overage || findLogin(agent, setup)?.metered;
      watch.usage = { ...(totals && usageBetween(before, totals)), metered };
      watch.quota = rollout.quota;
      watch.model = rollout.model;
      if (watch.session) watch.session = { id: watch.session.id, carried: totals ?? before };
      if (failure !== undefined) watch.verdict = outcomeOfFailure(failure, rollout);
    },
  };
}

/** Codex has no error codes: the wording of its `turn.failed` event is all there is. */
function outcomeOfFailure(reason: string, { quota }: Rollout): AgentOutcome {
  if (/hit your usage limit|^Quota exceeded|out of credits|spend cap/i.test(reason)) {
    const spent = quota?.windows.filter(({ used }) => used >= 1).map(({ resetsAt }) => resetsAt) ?? [];
    const resetsAt = resetAt(reason) ?? resetAfter(reason, Date.now()) ?? (Math.max(0, ...spent) || undefined);
    return { kind: "out-of-quota", reason, resetsAt };
  }
  if (/(access|refresh) token|(log|sign) in again/i.test(reason)) return { kind: "needs-login", reason };
  // Of a 400, Codex passes on only the body.
  const refused = /^\{|context window|flagged/i.test(reason);
  return outcomeOfStatus(refused ? 400 : Number(/status:? (\d{3})/.exec(reason)?.[1]) || undefined, reason);
}

/** "try again at 8:33 AM", or "at Jan 5th, 2027 7:53 PM": local time, with the seconds cut off. */
function resetAt(message: string): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/(\d)\w\w,/, "$1,") ?? new Date().toDateString();
  return time ? Date.parse(`${date} ${time}`) + 60_000 || undefined : undefined;
}

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentOutcome, QuotaReading, Usage } from "../../ledger/events/agent-run.ts";
import type { Adapter, AgentCall, CliSetup } from "./agent.ts";
import { askAgent } from "./ask.ts";
import { prepareCliHome, readJson } from "./cli-files.ts";
import { findLogin } from "./login.ts";
import { outcomeOfStatus } from "./outcome.ts";
import type { RunRecorder } from "./recorder.ts";
import { type LaunchSpec, mergeAccess, type OutputParser, PROMPT_PREFIX, parseJsonLines, runAgent } from "./run.ts";
import { addUsage } from "./usage.ts";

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
const cliHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
const accountFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");

const setup: CliSetup = {
  installCommand: "npm install -g @anthropic-ai/claude-code",
  loginCommand: "claude auth login",
  testedVersion: "2.1.358",
  credentialVariables: {
    CLAUDE_CODE_USE_BEDROCK: true,
    CLAUDE_CODE_USE_VERTEX: true,
    CLAUDE_CODE_USE_FOUNDRY: true,
    ANTHROPIC_AUTH_TOKEN: true,
    ANTHROPIC_API_KEY: true,
    CLAUDE_CODE_OAUTH_TOKEN: false,
  },
  findStoredLogin() {
    const account = readJson<{ primaryApiKey?: string; oauthAccount?: object }>(accountFile());
    if (account?.primaryApiKey) return { source: "the API key that Claude Code has stored", metered: true };
    // On macOS the token is in the keychain, and only the account is in a file.
    const stored = account?.oauthAccount || existsSync(join(cliHome(), ".credentials.json"));
    return stored ? { source: "the Claude login", metered: false } : undefined;
  },
};

export const claude: Adapter = {
  setup,
  build(call) {
    const args = [
      ...["--permission-mode", "acceptEdits", "--permission-prompts", "none", "--allowedTools", "Bash"],
      ...["--tools", "Bash,Edit,Write,Read,Glob,Grep"],
      ...(call.allowanceUsd ? ["--max-budget-usd", String(call.allowanceUsd)] : []),
      ...(call.resume ? ["--resume", call.resume.session.id] : []),
    ];
    return runAgent(call, { ...buildLaunchSpec(call, args, (call.resume ?? call).prompt), cwd: call.cwd });
  },
  ask(call) {
    const args = [
      ...["--safe-mode", "--restricted", "--setting-sources", "", "--disable-slash-commands"],
      ...["--no-session-persistence", "--tools", call.readFolder ? "Read,Glob,Grep" : ""],
      ...["--system-prompt", call.instructions, "--json-schema", JSON.stringify(call.schema)],
    ];
    const { env, ...rest } = buildLaunchSpec(call, args, call.material);
    return askAgent(call, { ...rest, env: { ...env, CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" } });
  },
  listIsolationGaps: () => [],
};

function buildLaunchSpec(call: AgentCall, args: string[], prompt: string): Omit<LaunchSpec, "cwd"> {
  const shellMs = String(call.limits.totalMs);
  const env = {
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    BASH_DEFAULT_TIMEOUT_MS: shellMs,
    BASH_MAX_TIMEOUT_MS: shellMs,
  };
  return {
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      ...["--input-format", "stream-json", "--strict-mcp-config"],
      ...["--settings", JSON.stringify({ disableAllHooks: true, autoMemoryEnabled: false, env })],
      ...(call.agent.model ? ["--model", call.agent.model] : []),
      ...args,
    ],
    // With `client_composed` the text is sent as it is, and `@path` mentions are not expanded.
    input: `${JSON.stringify({ type: "user", client_composed: true, message: { role: "user", content: PROMPT_PREFIX + prompt } })}\n`,
    env: { DISABLE_AUTOUPDATER: "1" },
    access: mergeAccess(prepareCliHome(cliHome(), READ_ONLY_ENTRIES), {
      readable: [accountFile()].filter(existsSync),
      passEnv: ["CLAUDE_CONFIG_DIR"],
    }),
    createParser: (recorder) => createParser(call, recorder),
  };
}

interface Tokens {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  output_tokens?: number;
}
interface ContentBlock {
  type: string;
  text?: string;
  id: string;
  name: string;
  input?: unknown;
  tool_use_id: string;
  content?: string | ContentBlock[];
}
interface RateLimit {
  status?: string;
  resetsAt?: number;
  isUsingOverage?: boolean;
  unifiedWindows?: Record<string, { utilization: number; resetsAt: number }>;
}
interface ResultEvent {
  type: "result";
  is_error: boolean;
  subtype: string;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  terminal_reason?: string;
  api_error_status?: number | null;
  model_usage_since_last_result?: Record<string, Record<string, number>>;
}
type Event =
  | { type: "system"; subtype: "init"; session_id: string; model: string; apiKeySource: string }
  | { type: "system"; subtype: "api_retry"; attempt: number; error: string; error_status: number | null }
  | { type: "stream_event"; event: { type: string; message?: { usage: Tokens }; usage?: Tokens } }
  | { type: "assistant" | "user"; error?: string; message: { content: string | ContentBlock[] } }
  | { type: "rate_limit_event"; rate_limit_info: RateLimit }
  | ResultEvent;

function createParser({ agent }: AgentCall, recorder: RunRecorder): OutputParser {
  let metered = findLogin(agent, setup)?.metered;
  let errorClass: string | undefined;
  let limit: RateLimit | undefined;
  let reported: Usage | undefined;
  // A killed run reports no totals, so the tokens of each response are kept as they stream by.
  const responses: Tokens[] = [];

  const read = (event: Event): void => {
    if (event.type === "system" && event.subtype === "init") {
      recorder.model = event.model;
      recorder.recordSession({ id: event.session_id });
      metered = event.apiKeySource !== "none" || (metered ?? false);
    } else if (event.type === "system" && event.subtype === "api_retry") {
      const reason = `${event.error} (${event.error_status ?? "no response"})`;
      recorder.recordRetry(reason);
      // The first retry may renew a token. The other nine take three minutes and change nothing.
      if (event.error_status === 401 && event.attempt > 1) recorder.abortRun({ kind: "needs-login", reason });
    } else if (event.type === "stream_event") {
      if (event.event.type === "content_block_delta") recorder.recordActivity();
      if (event.event.message) responses.push(event.event.message.usage);
      else Object.assign(responses.at(-1) ?? {}, event.event.usage);
    } else if (event.type === "assistant" && event.error) {
      errorClass = event.error;
    } else if (event.type === "assistant" || event.type === "user") {
      for (const block of blocksOf(event.message.content)) {
        if (block.type === "text" && event.type === "assistant") recorder.recordMessage(block.text);
        if (block.type === "tool_use") recorder.recordToolCall(block.id, block.name, block.input);
        if (block.type === "tool_result") recorder.recordToolResult(block.tool_use_id, textOf(block.content));
      }
    } else if (event.type === "rate_limit_event") {
      limit = event.rate_limit_info;
      recorder.quota = quotaOf(limit);
      metered ||= limit.isUsingOverage;
      if (limit.isUsingOverage && !agent.overage) {
        const reason = "The subscription's allowance is used up, and `overage` is not set for paid extra usage";
        recorder.abortRun({ kind: "out-of-quota", reason, resetsAt: resetOf(limit), payable: true });
      }
    } else if (event.type === "result") {
      reported = usageOf(event);
      recorder.answer = event.structured_output;
      recorder.reportedOutcome = outcomeOfResult(event, errorClass, limit);
      if ("reason" in recorder.reportedOutcome) recorder.recordNotice(recorder.reportedOutcome.reason);
    }
  };
  return {
    parseLine: parseJsonLines(recorder, read),
    finish() {
      recorder.usage = { ...(reported ?? addUsage(responses.map(streamedUsage))), metered };
    },
  };
}

const blocksOf = (content: ContentBlock["content"]): ContentBlock[] => (Array.isArray(content) ? content : []);
const textOf = (content: ContentBlock["content"]): string =>
  Array.isArray(content) ? content.map((block) => block.text ?? "").join("\n") : (content ?? "");
const resetOf = ({ resetsAt }: RateLimit): number | undefined => (resetsAt ? resetsAt * 1000 : undefined);

function outcomeOfResult(result: ResultEvent, errorClass?: string, limit?: RateLimit): AgentOutcome {
  if (!result.is_error) return { kind: "finished" };
  if (result.subtype === "error_max_budget_usd") return { kind: "stopped" };
  const reason = result.result || result.errors?.join("; ") || result.subtype;
  if (result.terminal_reason !== "api_error") return { kind: "failed", reason };
  if (errorClass === "rate_limit" && limit?.status === "rejected") {
    return { kind: "out-of-quota", reason, resetsAt: resetOf(limit) };
  }
  if (errorClass === "billing_error") return { kind: "out-of-quota", reason };
  if (errorClass === "authentication_failed") return { kind: "needs-login", reason };
  if (errorClass === "model_not_found") return { kind: "misconfigured", reason };
  if (errorClass === "invalid_request" || errorClass === "max_output_tokens") return { kind: "failed", reason };
  return outcomeOfStatus(result.api_error_status ?? undefined, reason);
}

function quotaOf({ unifiedWindows = {}, isUsingOverage = false }: RateLimit): QuotaReading {
  const windows = Object.entries(unifiedWindows).map(([name, { utilization, resetsAt }]) => {
    return { name, weekly: name.startsWith("seven_day"), used: utilization, resetsAt: resetsAt * 1000 };
  });
  return { windows, overage: isUsingOverage };
}

// `total_cost_usd` covers the whole conversation, whereas these figures cover only this run.
function usageOf({ model_usage_since_last_result: byModel }: ResultEvent): Usage | undefined {
  if (!byModel) return undefined;
  const parts = Object.values(byModel).map((model) => ({
    inputTokens: (model.inputTokens ?? 0) + (model.cacheCreationInputTokens ?? 0),
    cachedTokens: model.cacheReadInputTokens,
    outputTokens: model.outputTokens,
    costUsd: model.costUSD,
  }));
  return addUsage([{ inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: 0 }, ...parts]);
}

function streamedUsage(tokens: Tokens): Usage {
  return {
    inputTokens: (tokens.input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0),
    cachedTokens: tokens.cache_read_input_tokens,
    outputTokens: tokens.output_tokens,
  };
}

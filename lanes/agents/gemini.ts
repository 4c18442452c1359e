import { log } from "../../common/log.ts";
import type { AgentOutcome, Usage } from "../../ledger/events/agent-run.ts";
import type { ProcessResult } from "../process/process.ts";
import type { Adapter, AgentCall } from "./agent.ts";
import { askAgent, buildAskPrompt } from "./ask.ts";
import { readJsonLines } from "./cli-files.ts";
import { findChat, setup, withGeminiHome } from "./gemini-home.ts";
import { findLogin } from "./login.ts";
import { outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { RunRecorder } from "./recorder.ts";
import { type LaunchSpec, type OutputParser, PROMPT_PREFIX, parseJsonLines, runAgent } from "./run.ts";
import { addUsage } from "./usage.ts";

export const gemini: Adapter = {
  setup,
  build: (call) =>
    withGeminiHome(call, (home) => {
      // `--resume` only works in the folder where the conversation began.
      const chat = call.resume && findChat(call, call.resume.session.id);
      if (call.resume && !chat) {
        const fields = { agent: call.agent.name, task: call.task, session: call.resume.session.id };
        log.warn(fields, "resume failed, starting a new conversation");
      }
      const prompt = chat && call.resume ? call.resume.prompt : call.prompt;
      const args = ["--approval-mode", "yolo", ...(chat ? ["--session-file", chat] : [])];
      return runAgent(call, { ...home, ...buildLaunchSpec(call, args, escapeMentions(prompt)), cwd: call.cwd });
    }),
  ask: (call) =>
    withGeminiHome(call, (home) => {
      // In an empty folder `@path` matches nothing, so the diff can be sent without escapes.
      const prompt = call.readFolder ? escapeMentions(buildAskPrompt(call)) : buildAskPrompt(call);
      return askAgent(call, { ...home, ...buildLaunchSpec(call, [], prompt) });
    }),
  listIsolationGaps: () => [],
};

/** `@path` would insert a file from the folder. A backslash prevents that, but the model sees the backslash too. */
function escapeMentions(text: string): string {
  const escaped = text.replace(/@(?=[\w./~"*[{])/g, "\\@");
  return escaped === text ? text : `A backslash before an at sign was added in transit; read past it.\n\n${escaped}`;
}

function buildLaunchSpec(
  call: AgentCall,
  args: string[],
  prompt: string,
): Pick<LaunchSpec, "args" | "input" | "createParser"> {
  const model = call.agent.model ? ["-m", call.agent.model] : [];
  return {
    args: ["-o", "stream-json", "--skip-trust", "-e", "none", ...model, ...args],
    input: PROMPT_PREFIX + prompt,
    createParser: (recorder) => createParser(call, recorder),
  };
}

interface ResultEvent {
  type: "result";
  status: string;
  error?: { type: string; message: string };
  stats?: { total_tokens: number; input_tokens: number; cached: number };
}
type Event =
  | { type: "init"; session_id: string; model: string }
  | { type: "message"; role: string; content: string }
  | { type: "tool_use"; tool_id: string; tool_name: string; parameters: unknown }
  | { type: "tool_result"; tool_id: string; output?: string; error?: { message: string } }
  | { type: "error"; message: string }
  | ResultEvent;

function createParser(call: AgentCall, recorder: RunRecorder): OutputParser {
  const startedAt = Date.now();
  let result: ResultEvent | undefined;
  let loop: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "init") {
      recorder.model = event.model;
      recorder.recordSession({ id: event.session_id });
    } else if (event.type === "message" && event.role === "assistant") {
      recorder.recordMessagePart(event.content);
    } else if (event.type === "tool_use") {
      recorder.recordToolCall(event.tool_id, event.tool_name, event.parameters);
    } else if (event.type === "tool_result") {
      recorder.recordToolResult(event.tool_id, event.output ?? event.error?.message);
    } else if (event.type === "error") {
      recorder.recordNotice(event.message);
      // The loop detector stops the run, and the result then claims success.
      if (event.message.startsWith("Loop detected")) loop = event.message;
    } else if (event.type === "result") {
      result = event;
      if (event.error) recorder.recordNotice(event.error.message);
      else recorder.recordMessage();
    }
  };
  return {
    parseLine: parseJsonLines(recorder, read),
    async finish(process) {
      const stats = result?.stats;
      const usage = stats
        ? usageOf({ total: stats.total_tokens, input: stats.input_tokens, cached: stats.cached })
        : await readRecordedUsage(recorder.session && findChat(call, recorder.session.id), startedAt);
      recorder.usage = { ...usage, metered: findLogin(call.agent, setup)?.metered };
      recorder.reportedOutcome = loop ? { kind: "failed", reason: loop } : outcomeOfResult(result, process);
    },
  };
}

/** Gemini's own exit codes; for a failed request it exits with the HTTP status modulo 256. */
const STARTUP_ERRORS: Record<number, "needs-login" | "misconfigured"> = {
  41: "needs-login",
  44: "misconfigured",
  52: "misconfigured",
  55: "misconfigured",
};

function outcomeOfResult(
  result: ResultEvent | undefined,
  { exit, stderrTail }: ProcessResult,
): AgentOutcome | undefined {
  if (result?.status === "success") return { kind: "finished" };
  const code = exit.kind === "exited" ? exit.code : 0;
  const reason = result?.error?.message.split("\n")[0] ?? stderrTail.trim();
  const startupError = STARTUP_ERRORS[code];
  if (startupError) return { kind: startupError, reason };
  if (!result) return undefined;
  if (!reason.startsWith("[API Error")) return { kind: "failed", reason };

  // A 404 and a broken connection both exit 1.
  const status = code > 128 ? code + 256 : undefined;
  if (status === 429 && /^Error when talking to Gemini API.* TerminalQuotaError:/m.test(stderrTail)) {
    return { kind: "out-of-quota", reason, resetsAt: parseResetDelay(reason, Date.now()) };
  }
  return outcomeOfStatus(status, reason);
}

interface Tokens {
  total: number;
  input: number;
  cached: number;
}

// Thinking tokens are billed as output, but are counted only in the total.
function usageOf({ total, input, cached }: Tokens): Usage {
  return { inputTokens: input - cached, cachedTokens: cached, outputTokens: total - input };
}

/** Reads a killed run's token counts from the chat file, which repeats a message each time it changes. */
async function readRecordedUsage(chat: string | undefined, sinceMs: number): Promise<Usage> {
  const responses = new Map<string, Usage>();
  for await (const { id, timestamp, tokens } of readJsonLines<{ id: string; timestamp: string; tokens?: Tokens }>(
    chat,
  )) {
    if (tokens && Date.parse(timestamp) >= sinceMs) responses.set(id, usageOf(tokens));
  }
  return addUsage([...responses.values()]);
}

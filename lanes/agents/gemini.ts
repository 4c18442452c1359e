import type { AgentOutcome, Usage } from "../../ledger/events/agent-run.ts";
import type { ProcessResult } from "../process/process.ts";
import type { Adapter, Call } from "./agent.ts";
import { findChat, setup, withGeminiHome } from "./gemini-home.ts";
import { findLogin } from "./login.ts";
import { outcomeOfStatus, resetAfter } from "./outcome.ts";
import { readJsonLines } from "./own-folder.ts";
import { runQuestion, wholeQuestion } from "./question.ts";
import { jsonLines, type Launch, OPENING, type Reader, runAgent } from "./run.ts";
import { addUsage } from "./usage.ts";
import type { Watch } from "./watch.ts";

export const gemini: Adapter = {
  setup,
  build: (call) =>
    withGeminiHome(call, (home) => {
      // `--resume` only works in the folder where the conversation began.
      const chat = call.resume && findChat(call, call.resume.session.id);
      const prompt = chat && call.resume ? call.resume.prompt : call.prompt;
      const args = ["--approval-mode", "yolo", ...(chat ? ["--session-file", chat] : [])];
      return runAgent(call, { ...home, ...launch(call, args, withoutMentions(prompt)), cwd: call.cwd });
    }),
  ask: (call) =>
    withGeminiHome(call, (home) => {
      // In an empty folder `@path` finds nothing, and the diff is better read as it is.
      const question = call.readFolder ? withoutMentions(wholeQuestion(call)) : wholeQuestion(call);
      return runQuestion(call, { ...home, ...launch(call, [], question) });
    }),
  leaks: () => [],
};

/** `@path` would pull in a file of the folder. Gemini's own escape stops that, but reaches the model. */
function withoutMentions(text: string): string {
  const escaped = text.replace(/@(?=[\w./~"*[{])/g, "\\@");
  return escaped === text ? text : `A backslash before an at sign was added in transit; read past it.\n\n${escaped}`;
}

function launch(call: Call, args: string[], prompt: string): Pick<Launch, "args" | "input" | "reader"> {
  const model = call.agent.model ? ["-m", call.agent.model] : [];
  return {
    args: ["-o", "stream-json", "--skip-trust", "-e", "none", ...model, ...args],
    input: OPENING + prompt,
    reader: (watch) => reader(call, watch),
  };
}

interface Result {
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
  | Result;

function reader(call: Call, watch: Watch): Reader {
  const startedAt = Date.now();
  let result: Result | undefined;
  let loop: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "init") {
      watch.model = event.model;
      watch.opened({ id: event.session_id });
    } else if (event.type === "message" && event.role === "assistant") {
      watch.saying(event.content);
    } else if (event.type === "tool_use") {
      watch.ran(event.tool_id, event.tool_name, event.parameters);
    } else if (event.type === "tool_result") {
      watch.got(event.tool_id, event.output ?? event.error?.message);
    } else if (event.type === "error") {
      watch.noted(event.message);
      // The loop detector stops the run, and the result then claims success.
      if (event.message.startsWith("Loop detected")) loop = event.message;
    } else if (event.type === "result") {
      result = event;
      if (event.error) watch.noted(event.error.message);
      else watch.said();
    }
  };
  return {
    line: jsonLines(watch, read),
    async end(process) {
      const stats = result?.stats;
      const usage = stats
        ? usageOf({ total: stats.total_tokens, input: stats.input_tokens, cached: stats.cached })
        : await recordedUsage(watch.session && findChat(call, watch.session.id), startedAt);
      watch.usage = { ...usage, metered: findLogin(call.agent, setup)?.metered };
      watch.verdict = loop ? { kind: "failed", reason: loop } : verdictOf(result, process);
    },
  };
}

/** Gemini's own exit codes; for a failed request it exits with the HTTP status modulo 256. */
const STARTUP_FAULTS: Record<number, "needs-login" | "misconfigured"> = {
  41: "needs-login",
  44: "misconfigured",
  52: "misconfigured",
  55: "misconfigured",
};

function verdictOf(result: Result | undefined, { exit, stderrTail }: ProcessResult): AgentOutcome | undefined {
  if (result?.status === "success") return { kind: "finished" };
  const code = exit.kind === "exited" ? exit.code : 0;
  const reason = result?.error?.message.split("\n")[0] ?? stderrTail.trim();
  const fault = STARTUP_FAULTS[code];
  if (fault) return { kind: fault, reason };
  if (!result) return undefined;
  if (!reason.startsWith("[API Error")) return { kind: "failed", reason };

  // A 404 and a broken connection both exit 1.
  const status = code > 128 ? code + 256 : undefined;
  if (status === 429 && /^Error when talking to Gemini API.* TerminalQuotaError:/m.test(stderrTail)) {
    return { kind: "out-of-quota", reason, resetsAt: resetAfter(reason, Date.now()) };
  }
  return outcomeOfStatus(status, reason);
}

interface Tokens {
  total: number;
  input: number;
  cached: number;
}

// Thinking is billed as output, but is only in the total.
function usageOf({ total, input, cached }: Tokens): Usage {
  return { inputTokens: input - cached, cachedTokens: cached, outputTokens: total - input };
}

/** The tokens of a killed run, from the chat file, which repeats a message whenever it changes. */
async function recordedUsage(chat: string | undefined, sinceMs: number): Promise<Usage> {
  const responses = new Map<string, Usage>();
  for await (const { id, timestamp, tokens } of readJsonLines<{ id: string; timestamp: string; tokens?: Tokens }>(
    chat,
  )) {
    if (tokens && Date.parse(timestamp) >= sinceMs) responses.set(id, usageOf(tokens));
  }
  return addUsage([...responses.values()]);
}

import { log } from "../../common/log.ts";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { ProcessResult } from "../process/process.ts";
import type { Adapter, AgentCall } from "./agent.ts";
import { askAgent, buildAskPrompt } from "./ask.ts";
import { findChat } from "./gemini-chat.ts";
import { chatsFolder, withGeminiHome } from "./gemini-home.ts";
import { setup } from "./gemini-setup.ts";
import { tokensOf } from "./gemini-usage.ts";
import { findLogin } from "./login.ts";
import { afterRenewal, outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { Tokens } from "./prices.ts";
import type { RunRecorder } from "./recorder.ts";
import { type LaunchSpec, type OutputParser, PROMPT_PREFIX, parseJsonLines, runAgent } from "./run.ts";

export const gemini: Adapter = {
  setup,
  build: (call) =>
    withGeminiHome(call, (home) => {
      // `--resume` only works in the folder where the conversation began.
      const chat = call.resume && findChat(chatsFolder(call), call.resume.session.id);
      if (call.resume && !chat) {
        const fields = { agent: call.agent.name, task: call.task, session: call.resume.session.id };
        log.warn(fields, "resume failed, starting a new conversation");
      }
      const prompt = chat && call.resume ? call.resume.prompt : call.prompt;
      const args = [...home.args, "--approval-mode", "yolo", ...(chat ? ["--session-file", chat] : [])];
      return runAgent(call, { ...home, ...buildLaunchSpec(call, args, escapeMentions(prompt)), cwd: call.cwd });
    }),
  ask: (call) =>
    withGeminiHome(call, (home) => {
      // In an empty folder `@path` matches nothing, so the diff can be sent without escapes.
      const prompt = call.readFolder ? escapeMentions(buildAskPrompt(call)) : buildAskPrompt(call);
      return askAgent(call, { ...home, ...buildLaunchSpec(call, home.args, prompt) });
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

interface Stats {
  total_tokens: number;
  input_tokens: number;
  cached: number;
  models?: Record<string, Stats>;
}
interface ResultEvent {
  type: "result";
  status: string;
  error?: { type: string; message: string };
  stats?: Stats;
}
type Event =
  | { type: "init"; session_id: string; model: string }
  | { type: "message"; role: string; content: string }
  | { type: "tool_use"; tool_id: string; tool_name: string; parameters: unknown }
  | { type: "tool_result"; tool_id: string; output?: string; error?: { message: string } }
  | { type: "error"; severity?: string; message: string }
  | ResultEvent;

function createParser(call: AgentCall, recorder: RunRecorder): OutputParser {
  let result: ResultEvent | undefined;
  let problem: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "init") {
      recorder.model = event.model;
      recorder.recordSession({ id: event.session_id });
    } else if (event.type === "message" && event.role === "assistant") {
      recorder.recordMessagePart(event.content);
    } else if (event.type === "tool_use") {
      problem = undefined;
      recorder.recordToolCall(event.tool_id, event.tool_name, event.parameters);
    } else if (event.type === "tool_result") {
      recorder.recordToolResult(event.tool_id, event.output ?? event.error?.message);
    } else if (event.type === "error") {
      recorder.recordNotice(event.message);
      // The loop detector, among others, stops the run, and the result then claims success.
      if (event.severity === "error" || event.message.startsWith("Loop detected")) problem = event.message;
    } else if (event.type === "result") {
      result = event;
      if (event.error) recorder.recordNotice(event.error.message);
      else recorder.recordMessage();
    }
  };
  return {
    parseLine: parseJsonLines(recorder, read),
    finish(process) {
      if (result?.stats) recorder.meter.recordTotals(totalsOf(result.stats, recorder.model));
      const outcome = outcomeOfResult(result, process);
      if (problem && outcome?.kind === "finished") recorder.reportedOutcome = { kind: "failed", reason: problem };
      else recorder.reportedOutcome = outcome && afterRenewal(outcome, findLogin(call.agent, setup));
    },
  };
}

/** By model. They make up for anything that did not reach its files before it exited. */
function totalsOf(stats: Stats, model = ""): Tokens[] {
  const byModel = Object.keys(stats.models ?? {}).length > 0 ? (stats.models ?? {}) : { [model]: stats };
  return Object.entries(byModel).map(([name, { total_tokens: total, input_tokens: input, cached }]) =>
    tokensOf({ total, input, cached }, name),
  );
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
    // Google sets each model its own quota.
    return { kind: "out-of-quota", reason, resetsAt: parseResetDelay(reason, Date.now()), ofModel: true };
  }
  return outcomeOfStatus(status, reason);
}

// Reads Claude Code's `stream-json` output.
import type { AgentOutcome, QuotaReading } from "../../ledger/events/agent-run.ts";
import type { AgentCall } from "./agent.ts";
import { isCapped } from "./billing.ts";
import { setup } from "./claude-setup.ts";
import { findLogin } from "./login.ts";
import { afterRenewal, outcomeOfStatus } from "./outcome.ts";
import type { Tokens } from "./prices.ts";
import type { RunRecorder } from "./recorder.ts";
import { type OutputParser, parseJsonLines } from "./run.ts";

interface StreamedTokens {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  output_tokens?: number;
}
interface StreamEvent {
  type: string;
  message?: { model?: string; usage: StreamedTokens };
  usage?: StreamedTokens;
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
  rateLimitType?: string;
  isUsingOverage?: boolean;
  unifiedWindows?: Record<string, { utilization: number; resetsAt: number }>;
}
interface ModelUsage {
  inputTokens?: number;
  cacheCreationInputTokens?: number;
  cacheReadInputTokens?: number;
  outputTokens?: number;
  costUSD?: number;
  costBasis?: string;
}
interface Compaction {
  pre_tokens?: number;
  post_tokens?: number;
}
interface ResultEvent {
  type: "result";
  is_error?: boolean;
  subtype: string;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  terminal_reason?: string;
  api_error_status?: number | null;
  permission_denials?: { tool_use_id: string }[];
  model_usage_since_last_result?: Record<string, ModelUsage>;
}
type Event =
  | { type: "system"; subtype: "init"; session_id: string; model: string; apiKeySource: string }
  | { type: "system"; subtype: "api_retry"; attempt: number; error: string; error_status: number | null }
  | { type: "system"; subtype: "model_fallback"; content: string }
  | { type: "system"; subtype: "compact_boundary"; compact_metadata: Compaction }
  | { type: "stream_event"; event: StreamEvent }
  | { type: "assistant" | "user"; error?: string; message: { content: string | ContentBlock[] } }
  | { type: "rate_limit_event"; rate_limit_info: RateLimit }
  | ResultEvent;

/** Claude Code prices a model that it does not know as one of its own, and so does the meter. */
const STAND_IN_MODEL = "claude-opus-5";
/** Claude Code would try ten times, and the prompt may be billed for each. */
const PAID_CUTS_MAX = 2;
const CUT_OFF = "The service cut off its answer";

export function createParser({ agent }: AgentCall, recorder: RunRecorder, stopsItself = false): OutputParser {
  const { meter } = recorder;
  const login = findLogin(agent, setup);
  const shellCalls = new Set<string>();
  const compactions: string[] = [];
  let hasWholeResponse = false;
  let isResponseWhole = false;
  let cutsInARow = 0;
  let errorClass: string | undefined;
  let limit: RateLimit | undefined;
  let response = { number: 0, model: agent.model, tokens: {} as StreamedTokens, callsTool: false };
  recorder.sendsHeartbeats = true;
  meter.cliStopsItself = stopsItself;
  meter.standInModel = STAND_IN_MODEL;

  // Only a subscription reports its limits, and it does so with its first response. This finds a provider that was
  // chosen where Nightmill does not look, such as in a wrapper script.
  const noteMissingLimit = (): void => {
    if (hasWholeResponse && !limit) meter.seenMetered = true;
  };
  // A killed run reports no totals, so each response is counted as it streams by.
  const readStream = ({ type, message, usage }: StreamEvent): void => {
    if (type === "content_block_delta") recorder.recordActivity();
    if (message) noteMissingLimit();
    if (type === "message_stop") readStop();
    isResponseWhole = type === "message_delta" || (isResponseWhole && !message);
    if (message) response = { number: response.number + 1, model: message.model, tokens: {}, callsTool: false };
    if (!message && !usage && type !== "message_stop") return;
    Object.assign(response.tokens, message?.usage, usage);
    const goesOn = type === "message_stop" && response.callsTool;
    meter.recordResponse(String(response.number), { ...tokensOf(response.tokens), model: response.model }, goesOn);
  };
  // Claude Code closes a broken stream itself, so only the missing final usage tells of it.
  const readStop = (): void => {
    hasWholeResponse ||= isResponseWhole;
    cutsInARow = isResponseWhole ? 0 : cutsInARow + 1;
    if (!isResponseWhole) meter.recordCutOff(String(response.number));
  };
  // The request for the summary is not streamed. It reads the cached conversation, and writes what is left of it.
  const readCompaction = ({ pre_tokens: cached = 0, post_tokens: output = 0 }: Compaction): void => {
    const id = `compaction ${compactions.length}`;
    compactions.push(id);
    meter.recordResponse(id, { model: response.model, input: 0, cached, output }, true);
  };
  const readBlock = (block: ContentBlock, from: string): void => {
    if (block.type === "text" && from === "assistant") recorder.recordMessage(block.text);
    if (block.type === "tool_result") recorder.recordToolResult(block.tool_use_id, textOf(block.content));
    if (block.type !== "tool_use") return;
    recorder.recordToolCall(block.id, block.name, block.input);
    response.callsTool ||= block.name !== "StructuredOutput";
    if (block.name === "Bash") shellCalls.add(block.id);
  };
  const readLimit = (info: RateLimit): void => {
    limit = info;
    recorder.quota = quotaOf(info);
    if (!info.isUsingOverage) return;
    meter.recordOverage();
    const reason = "The subscription's allowance is used up, and `overage` is not set for paid extra usage";
    if (!agent.overage) recorder.abortRun({ ...outOfQuota(reason, info), payable: true });
  };
  const readResult = (result: ResultEvent): void => {
    noteMissingLimit();
    // `total_cost_usd` covers the whole conversation, whereas these figures cover only this run.
    const byModel = result.model_usage_since_last_result;
    if (byModel) {
      for (const id of compactions) meter.forget(id);
      if (Object.values(byModel).some(({ costBasis }) => costBasis === "unknown")) meter.recordGuessedPrice();
      meter.recordTotals(Object.entries(byModel).map(totalOf));
      meter.recordCost(Object.values(byModel).reduce((sum, { costUSD = 0 }) => sum + costUSD, 0));
    }
    recorder.answer = result.structured_output;
    let outcome = withoutShell(result, shellCalls) ?? outcomeOfResult(result, errorClass, limit);
    // It would otherwise start again at once, and no other agent would get its turn.
    if (outcome.kind === "stopped" && cutsInARow > 0) outcome = { kind: "unavailable", reason: CUT_OFF };
    recorder.reportedOutcome = errorClass === "authentication_failed" ? afterRenewal(outcome, login) : outcome;
    if ("reason" in outcome) recorder.recordNotice(outcome.reason);
  };

  const read = (event: Event): void => {
    if (event.type === "system" && event.subtype === "init") {
      recorder.model = event.model;
      recorder.recordSession({ id: event.session_id });
      meter.seenMetered = event.apiKeySource !== "none";
    } else if (event.type === "system" && event.subtype === "api_retry") {
      const reason = `${event.error} (${event.error_status ?? "no response"})`;
      recorder.recordRetry(reason);
      if (cutsInARow >= PAID_CUTS_MAX && isCapped(agent, meter.seenMetered))
        recorder.abortRun({ kind: "unavailable", reason: `${CUT_OFF} ${cutsInARow} times in a row` });
      // The first retry may renew a token. With a key, the other nine take three minutes and change nothing.
      const isRefused = event.error_status === 401 || event.error_status === 403;
      if (isRefused && event.attempt > 1 && !login?.isRenewable) recorder.abortRun({ kind: "needs-login", reason });
    } else if (event.type === "system" && event.subtype === "model_fallback") recorder.recordNotice(event.content);
    else if (event.type === "system" && event.subtype === "compact_boundary") readCompaction(event.compact_metadata);
    else if (event.type === "stream_event") readStream(event.event);
    else if (event.type === "assistant" && event.error) errorClass = event.error;
    else if (event.type === "assistant" || event.type === "user")
      for (const block of blocksOf(event.message.content)) readBlock(block, event.type);
    else if (event.type === "rate_limit_event") readLimit(event.rate_limit_info);
    else if (event.type === "result") readResult(event);
  };
  return { parseLine: parseJsonLines(recorder, read) };
}

const blocksOf = (content: ContentBlock["content"]): ContentBlock[] => (Array.isArray(content) ? content : []);
const textOf = (content: ContentBlock["content"]): string =>
  Array.isArray(content) ? content.map((block) => block.text ?? "").join("\n") : (content ?? "");

/** `seven_day` is the account's week, and `seven_day_opus` and the like are one model's. */
const isOfModel = (window = ""): boolean => window.startsWith("seven_day_");

const outOfQuota = (reason: string, { resetsAt, rateLimitType }: RateLimit) => ({
  kind: "out-of-quota" as const,
  reason,
  resetsAt: resetsAt ? resetsAt * 1000 : undefined,
  ...(isOfModel(rateLimitType) && { ofModel: true }),
});

/** A run whose every command was denied still reports success. */
function withoutShell({ permission_denials = [] }: ResultEvent, shellCalls: Set<string>): AgentOutcome | undefined {
  const denied = permission_denials.filter(({ tool_use_id }) => shellCalls.has(tool_use_id));
  if (denied.length === 0 || denied.length < shellCalls.size) return undefined;
  const reason = "Claude Code denied every shell command. Look at `permissions` in its settings";
  return { kind: "misconfigured", reason, mayBeTask: true };
}

function outcomeOfResult(result: ResultEvent, errorClass?: string, limit?: RateLimit): AgentOutcome {
  const { is_error, subtype, terminal_reason = "completed" } = result;
  if (is_error === false && subtype === "success" && terminal_reason === "completed") return { kind: "finished" };
  if (subtype === "error_max_budget_usd") return { kind: "stopped" };
  const said = (is_error && result.result) || result.errors?.join("; ");
  const reason = said || `Claude Code ended with ${subtype} (${terminal_reason})`;
  if (terminal_reason !== "api_error" || errorClass === "max_output_tokens") return { kind: "failed", reason };
  if (errorClass === "rate_limit" && limit?.status === "rejected") return outOfQuota(reason, limit);
  if (errorClass === "billing_error") return { kind: "out-of-quota", reason, isBilling: true };
  if (errorClass === "authentication_failed" || errorClass === "cloud_credential_error")
    return { kind: "needs-login", reason };
  if (errorClass === "model_not_found") return { kind: "misconfigured", reason };
  // With no status, it is the model that declined, or the CLI that would not send the request.
  if (errorClass === "invalid_request" && !result.api_error_status) return { kind: "failed", reason };
  return outcomeOfStatus(result.api_error_status ?? undefined, reason);
}

function quotaOf({ unifiedWindows = {}, isUsingOverage = false, rateLimitType }: RateLimit): QuotaReading {
  const windows = Object.entries(unifiedWindows).map(([name, { utilization, resetsAt }]) => {
    return { name, weekly: name === "seven_day", used: utilization, resetsAt: resetsAt * 1000 };
  });
  // One model's paid usage says nothing of the others in the pool.
  return { windows, overage: isUsingOverage && !isOfModel(rateLimitType) };
}

const tokensOf = (tokens: StreamedTokens): Tokens => ({
  input: (tokens.input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0),
  cacheWrites: tokens.cache_creation_input_tokens,
  cached: tokens.cache_read_input_tokens ?? 0,
  output: tokens.output_tokens ?? 0,
});

const totalOf = ([model, total]: [string, ModelUsage]): Tokens => ({
  model,
  input: (total.inputTokens ?? 0) + (total.cacheCreationInputTokens ?? 0),
  cached: total.cacheReadInputTokens ?? 0,
  output: total.outputTokens ?? 0,
});

// Gemini prints its tokens only at the end, so they are read from its files as it runs.
import { FileFollower } from "./file-follower.ts";
import { findChat } from "./gemini-chat.ts";
import type { Tokens } from "./prices.ts";
import type { RunRecorder } from "./recorder.ts";

interface GeminiTokens {
  total: number;
  input: number;
  cached: number;
}
interface Message {
  id: string;
  timestamp: string;
  model?: string;
  tokens?: GeminiTokens;
  toolCalls?: unknown[];
}
interface RecordedResponse {
  method: string;
  response?: {
    usageMetadata?: { totalTokenCount?: number; promptTokenCount?: number; cachedContentTokenCount?: number };
  };
}
interface LogRecord {
  attributes?: {
    "event.name"?: string;
    model?: string;
    total_token_count: number;
    input_token_count: number;
    cached_content_token_count: number;
  };
}

// Thinking tokens are billed as output, but are counted only in the total.
export const tokensOf = ({ total, input, cached }: GeminiTokens, model?: string): Tokens => ({
  model,
  input: input - cached,
  cached,
  output: total - input,
});

/** Has Gemini log its requests to a file, and send nothing. These come before any setting of the project's. */
export const telemetryVariables = (file: string): Record<string, string> => ({
  GEMINI_TELEMETRY_ENABLED: "true",
  GEMINI_TELEMETRY_TARGET: "local",
  GEMINI_TELEMETRY_OUTFILE: file,
  GEMINI_TELEMETRY_LOG_PROMPTS: "false",
  GEMINI_TELEMETRY_TRACES_ENABLED: "false",
  GEMINI_TELEMETRY_USE_COLLECTOR: "false",
  GEMINI_TELEMETRY_USE_CLI_AUTH: "false",
});

export interface UsageFiles {
  /** The folder of the chat file, which has the conversation's responses before their tools run. */
  chats: string;
  /** Has the responses to side requests before the next request goes out, but not their models. */
  responses: string;
  /** Has every response with its model, but up to a second late, which is too late to prevent the next. */
  telemetry: string;
}

export function followUsage(files: UsageFiles, recorder: RunRecorder): () => void {
  const startedAt = Date.now();
  const chat = new FileFollower<Message>(() => recorder.session && findChat(files.chats, recorder.session.id));
  const responses = new FileFollower<RecordedResponse>(() => files.responses);
  const telemetry = new FileFollower<LogRecord>(() => files.telemetry, "\n}\n");
  const nameEarly = createNamer();
  const nameInTelemetry = createNamer();
  const inTelemetry = new Set<string>();
  const names = new Map<string, string>();
  let goesOn = true;
  /** Prices a side request until the telemetry names its model. */
  let chatModel: string | undefined;
  return () => {
    for (const { id, timestamp, model, tokens, toolCalls } of chat.readNew()) {
      if (!tokens || !(Date.parse(timestamp) >= startedAt)) continue;
      recorder.recordProgress();
      // At the start, Gemini names only the alias.
      recorder.model = model ?? recorder.model;
      chatModel = model ?? chatModel;
      // The chat file repeats a message as it changes.
      const name = names.get(id) ?? nameEarly(tokens);
      names.set(id, name);
      goesOn = Boolean(toolCalls) || recorder.runningTools.size > 0;
      recorder.meter.recordResponse(name, tokensOf(tokens, model), goesOn);
    }
    for (const { method, response } of responses.readNew()) {
      // The conversation's own responses are streamed.
      if (method !== "generateContent" || !response?.usageMetadata) continue;
      const { totalTokenCount = 0, promptTokenCount = 0, cachedContentTokenCount = 0 } = response.usageMetadata;
      const tokens = { total: totalTokenCount, input: promptTokenCount, cached: cachedContentTokenCount };
      const name = nameEarly(tokens);
      if (!inTelemetry.has(name)) recorder.meter.recordResponse(name, tokensOf(tokens, chatModel), true);
    }
    for (const { attributes } of telemetry.readNew()) {
      if (attributes?.["event.name"] !== "gemini_cli.api_response") continue;
      const { total_token_count: total, input_token_count: input, cached_content_token_count: cached } = attributes;
      const tokens = { total, input, cached };
      const isUnderWay = goesOn || recorder.runningTools.size > 0;
      const name = nameInTelemetry(tokens);
      inTelemetry.add(name);
      recorder.meter.recordResponse(name, tokensOf(tokens, attributes.model), isUnderWay);
    }
  };
}

/** The files share no id, so a response is known by its counts, and by how many before it had the same. */
function createNamer(): (tokens: GeminiTokens) => string {
  const seen = new Map<string, number>();
  return ({ total, input, cached }) => {
    const counts = `${total} ${input} ${cached}`;
    seen.set(counts, (seen.get(counts) ?? 0) + 1);
    return `${counts} ${seen.get(counts)}`;
  };
}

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

/**
 * The telemetry file has every request, but up to a second late. The chat file has only the conversation's, but before
 * their tools run, which is in time to prevent the next.
 */
export function followUsage(chatsFolder: string, telemetryFile: string, recorder: RunRecorder): () => void {
  const startedAt = Date.now();
  const chat = new FileFollower<Message>(() => recorder.session && findChat(chatsFolder, recorder.session.id));
  const telemetry = new FileFollower<LogRecord>(() => telemetryFile, "\n}\n");
  const nameInChat = createNamer();
  const nameInTelemetry = createNamer();
  const names = new Map<string, string>();
  let goesOn = true;
  return () => {
    for (const { id, timestamp, model, tokens, toolCalls } of chat.readNew()) {
      if (!tokens || !(Date.parse(timestamp) >= startedAt)) continue;
      recorder.recordProgress();
      // At the start, Gemini names only the alias.
      recorder.model = model ?? recorder.model;
      // The chat file repeats a message as it changes.
      const name = names.get(id) ?? nameInChat(tokens);
      names.set(id, name);
      goesOn = Boolean(toolCalls) || recorder.runningTools.size > 0;
      recorder.meter.recordResponse(name, tokensOf(tokens, model), goesOn);
    }
    for (const { attributes } of telemetry.readNew()) {
      if (attributes?.["event.name"] !== "gemini_cli.api_response") continue;
      const { total_token_count: total, input_token_count: input, cached_content_token_count: cached } = attributes;
      const tokens = { total, input, cached };
      const isUnderWay = goesOn || recorder.runningTools.size > 0;
      recorder.meter.recordResponse(nameInTelemetry(tokens), tokensOf(tokens, attributes.model), isUnderWay);
    }
  };
}

/** The two files share no id, so a response is known by its counts, and by how many before it had the same. */
function createNamer(): (tokens: GeminiTokens) => string {
  const seen = new Map<string, number>();
  return ({ total, input, cached }) => {
    const counts = `${total} ${input} ${cached}`;
    seen.set(counts, (seen.get(counts) ?? 0) + 1);
    return `${counts} ${seen.get(counts)}`;
  };
}

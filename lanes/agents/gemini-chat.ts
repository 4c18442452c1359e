import { join } from "node:path";
import { listFolder } from "./cli-files.ts";
import { FileFollower } from "./file-follower.ts";
import type { Tokens } from "./prices.ts";
import type { RunRecorder } from "./recorder.ts";

export interface GeminiTokens {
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

/** Finds a conversation's file, whichever worktree it took place in. */
export function findChat(chatsFolder: string, id: string): string | undefined {
  return listFolder(chatsFolder)
    .map((project) => join(chatsFolder, project, "chats"))
    .flatMap((chats) => listFolder(chats).map((name) => join(chats, name)))
    .find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
}

// Thinking tokens are billed as output, but are counted only in the total.
export const tokensOf = ({ total, input, cached }: GeminiTokens, model?: string): Tokens => ({
  model,
  input: input - cached,
  cached,
  output: total - input,
});

/** Gemini prints its tokens only at the end. The chat file has each response's, and repeats a message as it changes. */
export function followChat(chatsFolder: string, recorder: RunRecorder): () => void {
  const startedAt = Date.now();
  const file = new FileFollower<Message>(() => recorder.session && findChat(chatsFolder, recorder.session.id));
  return () => {
    for (const { id, timestamp, model, tokens, toolCalls } of file.readNew()) {
      if (!tokens || !(Date.parse(timestamp) >= startedAt)) continue;
      recorder.recordProgress();
      // At the start, Gemini names only the alias.
      recorder.model = model ?? recorder.model;
      recorder.meter.recordResponse(id, tokensOf(tokens, model), Boolean(toolCalls) || recorder.runningTools.size > 0);
    }
  };
}

// A scripted server for OpenAI's Chat Completions protocol, which is what Ollama, llama.cpp and vLLM speak.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { inSequence, type Scripted, TOKENS } from "./model-server.ts";

export type ChatStep =
  { say: string; finishReason?: string } | { tool: string; input: object } | { status: number; message: string };

export interface ChatRequest {
  model: string;
  tools: string[];
  /** The body as it was sent. */
  text: string;
}

const USAGE = {
  prompt_tokens: TOKENS.input + TOKENS.cached,
  prompt_tokens_details: { cached_tokens: TOKENS.cached },
  completion_tokens: TOKENS.output,
  total_tokens: TOKENS.input + TOKENS.cached + TOKENS.output,
};

export async function startChatServer() {
  const requests: ChatRequest[] = [];
  let respond = (_: ChatRequest): ChatStep => ({ say: "Nothing was scripted." });

  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => "");
    if (incoming.url !== "/v1/chat/completions" || !body) return void response.writeHead(404).end();
    const { model, tools = [] } = JSON.parse(body);
    const request = { model, tools: tools.map((tool) => tool.function.name), text: body };
    requests.push(request);
    const step = respond(request);
    if ("status" in step) {
      response.writeHead(step.status, { "content-type": "application/json" });
      return void response.end(JSON.stringify({ error: { message: step.message } }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    const id = `chatcmpl-${randomUUID()}`;
    for (const chunk of chunksOf(step))
      response.write(`data: ${JSON.stringify({ id, object: "chat.completion.chunk", model, ...chunk })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    /** One step a request; the last one repeats. */
    play(...steps: Scripted<ChatStep, ChatRequest>[]) {
      respond = inSequence(steps);
    },
  };
}

function chunksOf(step: Exclude<ChatStep, { status: number }>): object[] {
  const choice = (delta: object, finish_reason: string | null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const usage = { choices: [], usage: USAGE };
  if ("say" in step)
    return [choice({ role: "assistant", content: step.say }, null), choice({}, step.finishReason ?? "stop"), usage];
  const call = { name: step.tool, arguments: JSON.stringify(step.input) };
  const tool_calls = [{ index: 0, id: `call_${randomUUID()}`, type: "function", function: call }];
  return [choice({ role: "assistant", tool_calls }, null), choice({}, "tool_calls"), usage];
}

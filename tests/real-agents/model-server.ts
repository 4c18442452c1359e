// A scripted model service that speaks the Anthropic, OpenAI and Gemini streaming protocols.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export type Vendor = "anthropic" | "openai" | "google";
type Tokens = typeof TOKENS;
type Headers = Record<string, string>;

/** How the service answers one request. */
export type Step =
  | { say: string; headers?: Headers; tokens?: Tokens }
  | { shell: string; headers?: Headers; tokens?: Tokens }
  | { tool: string; input: object; tokens?: Tokens }
  | { status: number; body: object; headers?: Headers }
  | { stall: true }
  /** The connection is dropped after the first event. */
  | { cut: true };

export interface ModelRequest {
  vendor: Vendor;
  headers: Record<string, unknown>;
  /** The body as it was sent. */
  text: string;
  /** Whether the CLI has gone without waiting for the answer. */
  isCutOff(): boolean;
}

/** What every response uses. Anthropic counts cached tokens beside the input; the others count them within it. */
export const TOKENS = { input: 1000, cached: 200, output: 50 };

const PATHS: [RegExp, Vendor][] = [
  [/\/messages(\?|$)|\/invoke/, "anthropic"],
  [/\/responses$/, "openai"],
  [/:streamGenerateContent/, "google"],
];

export async function startModelServer() {
  const requests: ModelRequest[] = [];
  let respond = (_: ModelRequest): Step | Promise<Step> => ({ say: "Nothing was scripted." });
  let respondOnSide: ((body: string) => { say: string; tokens?: Tokens }) | undefined;

  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    const vendor = PATHS.find(([path]) => path.test(incoming.url ?? ""))?.[1];
    if (respondOnSide && body && /:generateContent/.test(incoming.url ?? "")) {
      const { say, tokens = TOKENS } = respondOnSide(body);
      const [, last] = STREAMS.google({ say: `   ${say}` }, tokens, "");
      return refuse(response, { status: 200, body: last });
    }
    if (!vendor || !body) return refuse(response, { status: 404, body: { error: { message: "not scripted" } } });
    const request = { vendor, headers: incoming.headers, text: body, isCutOff: () => response.destroyed };
    requests.push(request);
    const step = await respond(request);
    if ("status" in step) return refuse(response, step);

    const isBroken = "stall" in step || "cut" in step;
    const tokens = ("tokens" in step && step.tokens) || TOKENS;
    const events = STREAMS[vendor](isBroken ? { say: "Let me" } : step, tokens, JSON.parse(body).model);
    response.writeHead(200, { "content-type": "text/event-stream", ...("headers" in step && step.headers) });
    for (const event of isBroken ? events.slice(0, 1) : events) {
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    if ("cut" in step) response.write("\n", () => response.destroy());
    if (!isBroken) response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** One step a request; the last one repeats. */
    play(...steps: Scripted<Step, ModelRequest>[]) {
      respond = inSequence(steps);
    },
    /** Gemini's requests outside the conversation, which are not streamed. */
    answerOnSide(responder: typeof respondOnSide) {
      respondOnSide = responder;
    },
    answer(responder: typeof respond) {
      respond = responder;
    },
  };
}

/** A step, or a function that makes one from the request. */
export type Scripted<Answer, Request> = Answer | ((request: Request) => Answer);

export function inSequence<Answer, Request>(steps: Scripted<Answer, Request>[]): (request?: Request) => Answer {
  let next = 0;
  return (request) => {
    const step = steps[Math.min(next++, steps.length - 1)];
    return typeof step === "function" ? step(request) : step;
  };
}

function refuse(response: ServerResponse, { status, body, headers }: Extract<Step, { status: number }>): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

type Reply = Exclude<Step, { status: number } | { stall: true } | { cut: true }>;

const STREAMS: Record<Vendor, (reply: Reply, tokens: Tokens, model: string) => object[]> = {
  anthropic(reply, tokens, model) {
    const call = "shell" in reply ? { tool: "Bash", input: { command: reply.shell } } : reply;
    const usage = { input_tokens: tokens.input, cache_read_input_tokens: tokens.cached, output_tokens: 1 };
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
    const [block, delta, stop_reason] =
      "say" in call
        ? [{ type: "text", text: "" }, { type: "text_delta", text: call.say }, "end_turn"]
        : [
            { type: "tool_use", id: `toolu_${randomUUID()}`, name: call.tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
            "tool_use",
          ];
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: tokens.output } },
      { type: "message_stop" },
    ];
  },

  openai(reply, tokens) {
    const id = randomUUID();
    const call = { id: `fc_${id}`, call_id: `call_${id}` };
    let item: object;
    if ("say" in reply) {
      item = {
        type: "message",
        id: `msg_${id}`,
        role: "assistant",
        content: [{ type: "output_text", text: reply.say }],
      };
    } else if ("shell" in reply) {
      // Current models have one tool, which takes JavaScript.
      const options = JSON.stringify({ cmd: reply.shell, yield_time_ms: 30_000 });
      const input = `// @exec: {"yield_time_ms": 60000}\ntext(await tools.exec_command(${options}))`;
      item = { type: "custom_tool_call", ...call, name: "exec", input };
    } else {
      item = { type: "function_call", ...call, name: reply.tool, arguments: JSON.stringify(reply.input) };
    }
    const usage = {
      input_tokens: tokens.input + tokens.cached,
      input_tokens_details: { cached_tokens: tokens.cached },
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.cached + tokens.output,
    };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id, usage } },
    ];
  },

  google(reply, tokens) {
    const call = "shell" in reply ? { tool: "run_shell_command", input: { command: reply.shell } } : reply;
    const usageMetadata = {
      promptTokenCount: tokens.input + tokens.cached,
      cachedContentTokenCount: tokens.cached,
      candidatesTokenCount: tokens.output,
      totalTokenCount: tokens.input + tokens.cached + tokens.output,
    };
    const content = (part: object) => ({ role: "model", parts: [part] });
    const last = (part: object) => ({ candidates: [{ content: content(part), finishReason: "STOP" }], usageMetadata });
    if ("tool" in call) return [last({ functionCall: { name: call.tool, args: call.input } })];
    return [{ candidates: [{ content: content({ text: call.say.slice(0, 3) }) }] }, last({ text: call.say.slice(3) })];
  },
};

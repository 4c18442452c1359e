// A scripted ACP server. It keeps a running cost, replays history on load, and asks before it uses a tool.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "chat", update } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const configOptions = [
  { id: "m", name: "Model", category: "model", type: "select", currentValue: "small", options: [] },
];
const scripted = JSON.parse(process.env.ENDING ?? "{}");
let runs = 1;
let prompt;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  if (method === "session/new") send({ id, result: { sessionId: "chat", configOptions } });
  if (method === "session/load") {
    runs = 3;
    say("Replayed. ");
    send({ id, result: { configOptions } });
  }
  if (method === "session/set_config_option") {
    send(
      params.value === "large"
        ? { id, result: { configOptions } }
        : { id, error: { code: -32602, message: "No such model" } },
    );
  }
  if (method === "session/prompt") {
    if (scripted.exit) process.exit(scripted.exit);
    if (scripted.onlyUpdate) {
      update(scripted.onlyUpdate);
      send({ id, result: { stopReason: "end_turn" } });
      continue;
    }
    prompt = id;
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
    const toolCall = { toolCallId: "1", kind: "execute" };
    send({ id: "ask", method: "session/request_permission", params: { sessionId: "chat", toolCall, options } });
  }
  if (id === "ask") {
    say(JSON.stringify({ tool: result.outcome.optionId }));
    update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: runs * 0.25, currency: "USD" } });
    const usage = { inputTokens: 100, cachedReadTokens: 900, outputTokens: 10, totalTokens: 1010 };
    send({ id: prompt, ...(scripted.error ? scripted : { result: { stopReason: "end_turn", usage, ...scripted } }) });
  }
}

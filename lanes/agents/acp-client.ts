import { Readable, Writable } from "node:stream";
import * as sdk from "@agentclientprotocol/sdk/unstable";
import type { AgentOutcome, Session, Usage } from "../../ledger/events/agent-run.ts";
import { outcomeOfStatus, resetAfter } from "./outcome.ts";
import { OPENING, type Reader } from "./run.ts";
import type { Watch } from "./watch.ts";

export interface Turn {
  cwd: string;
  prompt: string;
  session?: Session;
  model?: string;
  metered?: boolean;
  /** Whether to grant a tool of this kind. */
  allows(kind?: string): boolean;
}

const AUTH_REQUIRED = -32000;

/** Speaks one turn of the Agent Client Protocol. */
export function converse(turn: Turn, watch: Watch): Reader {
  const costBefore = Number(turn.session?.carried?.costUsd ?? 0);
  let cost: number | undefined;
  let tokens: Usage = {};

  const talk: Reader["talk"] = async (stdin, stdout, log) => {
    const flush = (): void => {
      const lines = watch.drain();
      if (lines) log(lines);
    };
    const client = sdk
      .client({ name: "nightmill" })
      .onRequest("session/request_permission", ({ params }) => {
        const wanted = turn.allows(params.toolCall.kind ?? undefined) ? "allow_once" : "reject_once";
        const option = params.options.find(({ kind }) => kind === wanted);
        return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
      })
      .onNotification("session/update", ({ params: { update } }) => {
        // Loading a conversation replays it.
        if (!watch.begun) return;
        if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") cost = update.cost.amount;
        follow(update, watch);
        flush();
      });
    try {
      await client.connectWith(sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout)), async (server) => {
        const sessionId = await open(server, turn, watch);
        if (!sessionId) return;
        watch.opened({ id: sessionId, carried: turn.session?.carried });
        const prompt: sdk.ContentBlock[] = [{ type: "text", text: OPENING + turn.prompt }];
        const { stopReason, usage } = await server.request(sdk.methods.agent.session.prompt, { sessionId, prompt });
        if (usage) tokens = usageOf(usage);
        const reason = `The agent stopped early: ${stopReason}`;
        watch.verdict = stopReason === "end_turn" ? { kind: "finished" } : { kind: "failed", reason };
      });
    } catch (error) {
      // Otherwise the connection broke, and how the process ended says why.
      if (error instanceof sdk.RequestError) watch.verdict = outcomeOfError(error, watch);
    }
    watch.said();
    if (watch.verdict && "reason" in watch.verdict) watch.noted(watch.verdict.reason);
    flush();
  };
  return {
    talk,
    end() {
      // The cost is a running total, unless the server began anew when it was restarted.
      const costUsd = cost !== undefined && cost >= costBefore ? cost - costBefore : cost;
      watch.usage = { ...tokens, costUsd, metered: turn.metered };
      if (watch.session && cost !== undefined) watch.session = { id: watch.session.id, carried: { costUsd: cost } };
    },
  };
}

async function open(
  server: sdk.ClientContext,
  { cwd, session, model }: Turn,
  watch: Watch,
): Promise<string | undefined> {
  const { agentCapabilities } = await server.request("initialize", { protocolVersion: sdk.PROTOCOL_VERSION });
  const place: sdk.NewSessionRequest = { cwd, mcpServers: [] };
  const reopen = agentCapabilities?.sessionCapabilities?.resume ? "session/resume" : "session/load";
  const { sessionId, configOptions } = session
    ? { ...(await server.request(reopen, { ...place, sessionId: session.id })), sessionId: session.id }
    : await server.request("session/new", place);
  const option = configOptions?.find(({ category }) => category === "model");
  if (!model) {
    watch.model = option && String(option.currentValue);
    return sessionId;
  }
  try {
    if (option) await server.request("session/set_config_option", { sessionId, configId: option.id, value: model });
    else await server.request("session/set_model", { sessionId, modelId: model });
    return sessionId;
  } catch (error) {
    if (!(error instanceof sdk.RequestError)) throw error;
    // Going on with another model could make a reviewer its builder's own vendor.
    watch.verdict = { kind: "misconfigured", reason: `The server did not take the model ${model}: ${error.message}` };
    return undefined;
  }
}

function follow(update: sdk.SessionUpdate, watch: Watch): void {
  if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
    watch.saying(update.content.text);
  } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
    const { toolCallId, kind, title, status, content } = update;
    if (update.sessionUpdate === "tool_call") watch.ran(toolCallId, kind ?? "tool", title);
    if (status !== "completed" && status !== "failed") return;
    const texts = content?.map((part) =>
      part.type === "content" && part.content.type === "text" ? part.content.text : "",
    );
    watch.got(toolCallId, texts?.join("\n"));
  }
}

/** The protocol has a code only for a missing login. Servers put the HTTP status in its place, or nothing. */
function outcomeOfError({ code, message: reason }: sdk.RequestError, { begun }: Watch): AgentOutcome {
  if (code === AUTH_REQUIRED) return { kind: "needs-login", reason };
  const resetsAt = resetAfter(reason, Date.now());
  const spent = /quota reached|usage limit|exhausted your|exceeded your current quota/i.test(reason);
  if (spent) return { kind: "out-of-quota", reason, resetsAt };
  if (code >= 400 && code < 600) return outcomeOfStatus(code, reason);
  return begun ? outcomeOfStatus(undefined, reason) : { kind: "misconfigured", reason };
}

function usageOf(usage: sdk.Usage): Usage {
  const cachedTokens = usage.cachedReadTokens ?? undefined;
  // Some servers count cached tokens within the input and some beside it; the total tells which.
  const within = usage.totalTokens < usage.inputTokens + usage.outputTokens + (cachedTokens ?? 0);
  const inputTokens = usage.inputTokens + (within ? -(cachedTokens ?? 0) : (usage.cachedWriteTokens ?? 0));
  return { inputTokens, cachedTokens, outputTokens: usage.outputTokens };
}

import { Readable, Writable } from "node:stream";
import * as sdk from "@agentclientprotocol/sdk/unstable";
import type { AgentOutcome, Session, Usage } from "../../ledger/events/agent-run.ts";
import { outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { RunRecorder } from "./recorder.ts";
import { type OutputParser, PROMPT_PREFIX } from "./run.ts";

export interface AcpRequest {
  cwd: string;
  prompt: string;
  session?: Session;
  model?: string;
  metered?: boolean;
  /** Whether to permit a tool call of this kind. */
  allowsTool(kind?: string): boolean;
}

const AUTH_REQUIRED = -32000;

/** Sends one prompt over the Agent Client Protocol, and records the server's updates until it has answered. */
export function createAcpClient(request: AcpRequest, recorder: RunRecorder): OutputParser {
  const costBefore = Number(request.session?.carried?.costUsd ?? 0);
  let cost: number | undefined;
  let tokens: Usage = {};

  const runProtocol: OutputParser["runProtocol"] = async (stdin, stdout, log) => {
    const flush = (): void => {
      const lines = recorder.takeLogLines();
      if (lines) log(lines);
    };
    const client = sdk
      .client({ name: "nightmill" })
      .onRequest("session/request_permission", ({ params }) => {
        const wanted = request.allowsTool(params.toolCall.kind ?? undefined) ? "allow_once" : "reject_once";
        const option = params.options.find(({ kind }) => kind === wanted);
        return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
      })
      .onNotification("session/update", ({ params: { update } }) => {
        // Loading a conversation replays it.
        if (!recorder.started) return;
        if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
          cost = update.cost.amount;
          recorder.meter.recordCost(cost >= costBefore ? cost - costBefore : cost, true);
        }
        recordUpdate(update, recorder);
        flush();
      });
    try {
      await client.connectWith(sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout)), async (server) => {
        const sessionId = await openSession(server, request, recorder);
        if (!sessionId) return;
        recorder.recordSession({ id: sessionId, carried: request.session?.carried });
        const prompt: sdk.ContentBlock[] = [{ type: "text", text: PROMPT_PREFIX + request.prompt }];
        const { stopReason, usage } = await server.request(sdk.methods.agent.session.prompt, { sessionId, prompt });
        if (usage) tokens = usageOf(usage);
        const reason = `The agent stopped early: ${stopReason}`;
        recorder.reportedOutcome = stopReason === "end_turn" ? { kind: "finished" } : { kind: "failed", reason };
      });
    } catch (error) {
      // Any other error means that the connection broke, and the process's exit status explains why.
      if (error instanceof sdk.RequestError) recorder.reportedOutcome = outcomeOfError(error, recorder);
    }
    recorder.recordMessage();
    if (recorder.reportedOutcome && "reason" in recorder.reportedOutcome)
      recorder.recordNotice(recorder.reportedOutcome.reason);
    flush();
  };
  return {
    runProtocol,
    finish() {
      // The cost is a running total for the conversation, unless the server reset it on restart.
      const costUsd = cost !== undefined && cost >= costBefore ? cost - costBefore : cost;
      recorder.usage = { ...tokens, costUsd, metered: request.metered };
      if (recorder.session && cost !== undefined)
        recorder.session = { id: recorder.session.id, carried: { costUsd: cost } };
    },
  };
}

async function openSession(
  server: sdk.ClientContext,
  { cwd, session, model }: AcpRequest,
  recorder: RunRecorder,
): Promise<string | undefined> {
  const { agentCapabilities } = await server.request("initialize", { protocolVersion: sdk.PROTOCOL_VERSION });
  const workspace: sdk.NewSessionRequest = { cwd, mcpServers: [] };
  const reopen = agentCapabilities?.sessionCapabilities?.resume ? "session/resume" : "session/load";
  const { sessionId, configOptions } = session
    ? { ...(await server.request(reopen, { ...workspace, sessionId: session.id })), sessionId: session.id }
    : await server.request("session/new", workspace);
  const option = configOptions?.find(({ category }) => category === "model");
  if (!model) {
    recorder.model = option && String(option.currentValue);
    return sessionId;
  }
  try {
    if (option) await server.request("session/set_config_option", { sessionId, configId: option.id, value: model });
    else await server.request("session/set_model", { sessionId, modelId: model });
    return sessionId;
  } catch (error) {
    if (!(error instanceof sdk.RequestError)) throw error;
    // Continuing with another model could give the reviewer the same vendor as the builder.
    recorder.reportedOutcome = {
      kind: "misconfigured",
      reason: `The server did not accept the model ${model}: ${error.message}`,
    };
    return undefined;
  }
}

function recordUpdate(update: sdk.SessionUpdate, recorder: RunRecorder): void {
  if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
    recorder.recordMessagePart(update.content.text);
  } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
    const { toolCallId, kind, title, status, content } = update;
    if (update.sessionUpdate === "tool_call") recorder.recordToolCall(toolCallId, kind ?? "tool", title);
    if (status !== "completed" && status !== "failed") return;
    const texts = content?.map((part) =>
      part.type === "content" && part.content.type === "text" ? part.content.text : "",
    );
    recorder.recordToolResult(toolCallId, texts?.join("\n"));
  }
}

/** The protocol defines an error code only for a missing login. For other errors, some servers use the HTTP status. */
function outcomeOfError({ code, message: reason }: sdk.RequestError, { started }: RunRecorder): AgentOutcome {
  if (code === AUTH_REQUIRED) return { kind: "needs-login", reason };
  const resetsAt = parseResetDelay(reason, Date.now());
  const outOfQuota = /quota reached|usage limit|exhausted your|exceeded your current quota/i.test(reason);
  if (outOfQuota) return { kind: "out-of-quota", reason, resetsAt };
  if (code >= 400 && code < 600) return outcomeOfStatus(code, reason);
  return started ? outcomeOfStatus(undefined, reason) : { kind: "misconfigured", reason };
}

function usageOf(usage: sdk.Usage): Usage {
  const cachedTokens = usage.cachedReadTokens ?? undefined;
  // Some servers count cached tokens within the input and some beside it; the total tells which.
  const cachedWithinInput = usage.totalTokens < usage.inputTokens + usage.outputTokens + (cachedTokens ?? 0);
  const inputTokens = usage.inputTokens + (cachedWithinInput ? -(cachedTokens ?? 0) : (usage.cachedWriteTokens ?? 0));
  return { inputTokens, cachedTokens, outputTokens: usage.outputTokens };
}

import { Readable, Writable } from "node:stream";
import * as sdk from "@agentclientprotocol/sdk/unstable";
import type { AgentOutcome, Session, Usage } from "../../ledger/events/agent-run.ts";
import { createUpdateRecorder } from "./acp-updates.ts";
import { outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { Tokens } from "./prices.ts";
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
  /** Called once the server is up, and has opened the conversation or refused to. */
  onOpened?(): void;
  /** For a server whose own files say more than it sends: the model calls of a conversation since a time. */
  readCalls?(session: string, since: number): ServerCalls | undefined;
}

export interface ServerCalls {
  /** By the id of each call. */
  responses: [id: string, tokens: Tokens][];
  costUsd: number;
  /** The HTTP status with which the last call failed. */
  errorStatus?: number;
  /** Why the last reply ended, which is `stop` if the model had finished. */
  finishReason?: string;
  /** The last call has not ended, or has asked for tools and so will be followed by another. */
  isUnderWay: boolean;
}

const AUTH_REQUIRED = -32000;
const READ_CALLS_EVERY_MS = 250;

/** Sends one prompt over the Agent Client Protocol, and records the server's updates until it has answered. */
export function createAcpClient(request: AcpRequest, recorder: RunRecorder): OutputParser {
  const costBefore = Number(request.session?.carried?.costUsd ?? 0);
  let cost: number | undefined;
  let tokens: Usage = {};
  let hasEnded = false;
  const startedAt = Date.now();
  const recordUpdate = createUpdateRecorder(recorder);
  const readCalls = () => recorder.session && request.readCalls?.(recorder.session.id, startedAt);
  const recorded = new Map<string, string>();
  const recordUsage = (startsTool = false): void => {
    const calls = readCalls();
    const goesOn = !hasEnded && (startsTool || calls?.isUnderWay === true);
    // The cost is a running total for the conversation, unless the server reset it on restart.
    const sentUsd = cost !== undefined && cost >= costBefore ? cost - costBefore : cost;
    // A server whose files are read puts a cost of zero on any model whose price it does not know.
    const costUsd = request.readCalls ? (calls?.costUsd ?? sentUsd) || undefined : sentUsd;
    if (costUsd !== undefined) recorder.meter.recordCost(costUsd, goesOn);
    for (const [id, used] of calls?.responses ?? []) {
      const text = JSON.stringify([used, goesOn && id === calls?.responses.at(-1)?.[0]]);
      if (recorded.get(id) !== text) recorder.meter.recordResponse(id, used, goesOn);
      recorded.set(id, text);
    }
    // Such a server's own count leaves out all calls but the last, and an unknown figure is better than a low one.
    recorder.usage = { ...(!request.readCalls && tokens), metered: request.metered };
  };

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
        if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") cost = update.cost.amount;
        recordUpdate(update);
        if (update.sessionUpdate === "tool_call") recordUsage(true);
        flush();
      });
    const reading = request.readCalls && setInterval(recordUsage, READ_CALLS_EVERY_MS).unref();
    try {
      await client.connectWith(sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout)), async (server) => {
        const sessionId = await openSession(server, request, recorder);
        request.onOpened?.();
        if (!sessionId) return;
        recorder.recordSession({ id: sessionId, carried: { ...request.session?.carried, cwd: request.cwd } });
        const prompt: sdk.ContentBlock[] = [{ type: "text", text: PROMPT_PREFIX + request.prompt }];
        const { stopReason, usage } = await server.request(sdk.methods.agent.session.prompt, { sessionId, prompt });
        if (usage) tokens = usageOf(usage);
        recorder.reportedOutcome = outcomeOfStop(stopReason, recorder, readCalls());
      });
    } catch (error) {
      // Any other error means that the connection broke, and the process's exit status explains why.
      if (error instanceof sdk.RequestError) recorder.reportedOutcome = outcomeOfError(error, recorder, readCalls());
    }
    clearInterval(reading);
    recorder.recordMessage();
    if (recorder.reportedOutcome && "reason" in recorder.reportedOutcome)
      recorder.recordNotice(recorder.reportedOutcome.reason);
    flush();
  };
  return {
    runProtocol,
    finish() {
      hasEnded = true;
      recordUsage();
      if (recorder.session && cost !== undefined)
        recorder.session = { ...recorder.session, carried: { ...recorder.session.carried, costUsd: cost } };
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

/** Only a turn that the model took part in, and ended itself, is a success. */
function outcomeOfStop(stopReason: string, { responded }: RunRecorder, calls?: ServerCalls): AgentOutcome {
  const early = stopReason === "end_turn" ? (calls?.finishReason ?? "stop") : stopReason;
  const endedItself = stopReason === "end_turn" && early === "stop";
  if (!endedItself) return { kind: "failed", reason: `The agent stopped early: ${early}` };
  if (responded) return { kind: "finished" };
  return { kind: "unavailable", reason: "The server ended the turn with no message and no tool call" };
}

/** The protocol defines an error code only for a missing login. For other errors, some servers use the HTTP status. */
function outcomeOfError(
  { code, message: reason }: sdk.RequestError,
  { started }: RunRecorder,
  calls?: ServerCalls,
): AgentOutcome {
  if (code === AUTH_REQUIRED) return { kind: "needs-login", reason };
  const resetsAt = parseResetDelay(reason, Date.now());
  const outOfQuota = /quota reached|usage limit|exhausted your|exceeded your current quota/i.test(reason);
  if (outOfQuota) return { kind: "out-of-quota", reason, resetsAt };
  const status = code >= 400 && code < 600 ? code : calls?.errorStatus;
  if (status) return outcomeOfStatus(status, reason);
  return started ? outcomeOfStatus(undefined, reason) : { kind: "misconfigured", reason };
}

function usageOf(usage: sdk.Usage): Usage {
  const cachedTokens = usage.cachedReadTokens ?? undefined;
  // Some servers count cached tokens within the input and some beside it; the total tells which.
  const cachedWithinInput = usage.totalTokens < usage.inputTokens + usage.outputTokens + (cachedTokens ?? 0);
  const inputTokens = usage.inputTokens + (cachedWithinInput ? -(cachedTokens ?? 0) : (usage.cachedWriteTokens ?? 0));
  // The same goes for reasoning, which is billed as output.
  const uncounted = usage.totalTokens - inputTokens - (cachedTokens ?? 0) - usage.outputTokens;
  const outputTokens = usage.outputTokens + Math.max(0, Math.min(uncounted, usage.thoughtTokens ?? 0));
  return { inputTokens, cachedTokens, outputTokens };
}

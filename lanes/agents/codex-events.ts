// Reads the output of `codex exec --json`.
import type { AgentOutcome, QuotaReading } from "../../ledger/events/agent-run.ts";
import type { AgentCall } from "./agent.ts";
import { Rollout, type Totals, tokensBetween } from "./codex-rollout.ts";
import { outcomeOfStatus, parseResetDelay } from "./outcome.ts";
import type { RunRecorder } from "./recorder.ts";
import { type OutputParser, parseJsonLines } from "./run.ts";

interface Item {
  id: string;
  type: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  changes?: { path: string }[];
  tool?: string;
  query?: string;
}
type Event =
  | { type: "thread.started"; thread_id: string }
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "error"; message: string }
  | { type: "turn.completed"; usage: Totals }
  | { type: "turn.failed"; error: { message: string } };

const TOOLS: Record<string, string> = {
  command_execution: "shell",
  file_change: "edit",
  mcp_tool_call: "tool",
  web_search: "search",
};

/** `before` has the token counts of the conversation that the run continues. */
export function createParser({ agent }: AgentCall, recorder: RunRecorder, before?: Totals): OutputParser {
  const rollout = new Rollout(recorder, before);
  let reported: Totals | undefined;
  let failure: string | undefined;

  const read = (event: Event): void => {
    if (event.type === "thread.started") {
      recorder.recordSession({ id: event.thread_id, carried: before });
    } else if (event.type === "item.started" || event.type === "item.completed") {
      const { id, type, text, message, command, changes, tool, query, aggregated_output } = event.item;
      const subject = command ?? changes?.map(({ path }) => path).join(" ") ?? tool ?? query;
      if (TOOLS[type] && !recorder.runningTools.has(id)) recorder.recordToolCall(id, TOOLS[type], subject);
      if (event.type === "item.started") return;
      recorder.recordToolResult(id, aggregated_output);
      if (type === "agent_message") recorder.recordMessage(text);
      if (type === "error" && message) recorder.recordNotice(message);
    } else if (event.type === "error" && event.message.startsWith("Reconnecting")) {
      recorder.recordRetry(event.message);
      // The first retry may renew a token; the rest change nothing.
      const [, reason, status] =
        /^Reconnecting\W+[2-9]\/\d+ \((unexpected status (40[14]).*)\)$/s.exec(event.message) ?? [];
      // A gateway that has no WebSocket is asked over HTTP once these retries are used up.
      if (reason && !/url: wss?:/.test(reason)) recorder.abortRun(outcomeOfStatus(Number(status), reason));
    } else if (event.type === "turn.completed") {
      reported = event.usage;
      recorder.reportedOutcome = { kind: "finished" };
    } else if (event.type === "turn.failed") {
      failure = event.error.message;
      recorder.recordNotice(failure);
    }
  };
  return {
    parseLine: parseJsonLines(recorder, read),
    readFiles() {
      rollout.readNew();
      if (!recorder.quota?.overage || agent.overage || reported) return;
      const reason = "The subscription's allowance is used up, and `overage` is not set for paid extra usage";
      recorder.abortRun({ kind: "out-of-quota", reason, resetsAt: findReset(recorder.quota), payable: true });
    },
    finish() {
      if (reported && rollout.responses === 0)
        recorder.meter.recordTotals([{ ...tokensBetween(rollout.totals, reported), model: recorder.model }]);
      if (recorder.session) recorder.session = { id: recorder.session.id, carried: reported ?? rollout.totals };
      if (failure !== undefined) recorder.reportedOutcome = outcomeOfFailure(failure, recorder.quota);
    },
  };
}

/** Codex has no error codes: the wording of its `turn.failed` event is all there is. */
function outcomeOfFailure(reason: string, quota?: QuotaReading): AgentOutcome {
  const isBilling = /^Quota exceeded|out of credits|spend cap/i.test(reason);
  if (isBilling || /hit your usage limit/i.test(reason)) {
    const resetsAt = parseResetTime(reason) ?? parseResetDelay(reason, Date.now()) ?? findReset(quota);
    const scope = isBilling ? { isBilling } : /usage limit for /i.test(reason) && { ofModel: true };
    return { kind: "out-of-quota", reason, resetsAt, ...scope };
  }
  if (/(log|sign) in again/i.test(reason)) return { kind: "needs-login", reason };
  // Codex asks for a new login when the old one is gone, so this is the service that renews it.
  if (/refresh token/i.test(reason)) return { kind: "unavailable", reason, mayNeedLogin: true };
  if (/^Missing environment variable/i.test(reason))
    return { kind: "misconfigured", reason: `${reason} Name it in the agent's \`env\`` };
  // For HTTP 400, Codex passes on only the response body.
  const refused = /^\{|context window|flagged/i.test(reason);
  return outcomeOfStatus(refused ? 400 : Number(/status:? (\d{3})/.exec(reason)?.[1]) || undefined, reason);
}

const findReset = (quota?: QuotaReading): number | undefined =>
  Math.max(0, ...(quota?.windows ?? []).map(({ used, resetsAt }) => (used >= 1 ? resetsAt : 0))) || undefined;

/** Parses "try again at 8:33 AM" or "at Jan 5th, 2027 7:53 PM". It is local time without seconds, so round up. */
function parseResetTime(message: string): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/(\d)\w\w,/, "$1,") ?? new Date().toDateString();
  return time ? Date.parse(`${date} ${time}`) + 60_000 || undefined : undefined;
}

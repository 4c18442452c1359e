import { parseDurationMs } from "../../common/duration.ts";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import type { RunRecorder } from "./recorder.ts";

export function outcomeOf({ exit, stderrTail }: ProcessResult, recorder: RunRecorder): AgentOutcome {
  if (recorder.abortController.signal.aborted) return recorder.abortController.signal.reason;
  if (exit.kind === "stopped") return { kind: "stopped" };
  if (exit.kind === "could-not-run") {
    return {
      kind: /was not found|is not executable/.test(exit.reason) ? "misconfigured" : "unavailable",
      reason: exit.reason,
    };
  }
  const hung = exit.kind === "silent" || exit.kind === "timed-out";
  // A reported outcome counts even if the CLI then hangs, except a failure, which may only be its reaction to the kill.
  if (recorder.reportedOutcome && !(hung && recorder.reportedOutcome.kind === "failed"))
    return recorder.reportedOutcome;

  const description = `The agent ${describeExit(exit)}`;
  if (hung) {
    // A busy agent is often between two tool calls when its time runs out. That does not mean the service stalled.
    const stalled =
      recorder.started && recorder.runningTools.size === 0 && (exit.kind === "silent" || !recorder.responded);
    if (!stalled && !recorder.retryReason) return { kind: "failed", reason: description };
    return {
      kind: "unavailable",
      reason: `${description}, waiting for the model${recorder.retryReason ? `: ${recorder.retryReason}` : ""}`,
    };
  }
  const lines = stderrTail.trim().split("\n");
  const errorLine = lines.findLast((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1);
  const reason = `${succeeded(exit) ? "The agent exited without a result" : description}${errorLine ? `: ${errorLine}` : ""}`;
  if (recorder.started || recorder.responded) return { kind: "failed", reason };
  // The agent never reached the task, so this is no task failure: it is missing, rejected an option, or was killed.
  const killed = exit.kind !== "exited" || exit.code > 128;
  return { kind: killed ? "unavailable" : "misconfigured", reason };
}

const UNKNOWN_MODEL = /\bmodel\S* .{0,100}(not found|does not exist|is not supported)|entity was not found/i;

/** Classifies an error event, by its HTTP status if the CLI passes that on. */
export function outcomeOfStatus(status: number | undefined, reason: string): AgentOutcome {
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API key (not valid|expired)/.test(reason))
    return { kind: "needs-login", reason };
  if (status === 402) return { kind: "out-of-quota", reason };
  if (status === 404 || UNKNOWN_MODEL.test(reason)) return { kind: "misconfigured", reason };
  const transient = status === undefined || status === 408 || status === 429 || status >= 500;
  return { kind: transient ? "unavailable" : "failed", reason };
}

/** The absolute time meant by "resets after 4h28m20s" or "try again in 5 days 22 hours" in an error event. */
export function parseResetDelay(message: string, nowMs: number): number | undefined {
  const span = /(?:resets?|again|retry) (?:after|in) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)/i.exec(message)?.[1] ?? "";
  const totalMs = parseDurationMs(span.toLowerCase());
  return totalMs > 0 ? nowMs + totalMs : undefined;
}

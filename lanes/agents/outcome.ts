import { parseDurationMs } from "../../common/duration.ts";
import { type AgentOutcome, NO_RESULT } from "../../ledger/events/agent-run.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import type { Login } from "./agent.ts";
import type { RunRecorder } from "./recorder.ts";

export function outcomeOf(result: ProcessResult, recorder: RunRecorder): AgentOutcome {
  const outcome = outcomeOfEnd(result, recorder);
  if (outcome.kind !== "misconfigured" || !outcome.isRefusal || !recorder.responded) return outcome;
  // It may be the account or this conversation. The next run tells: if it is refused at once, it starts a new one.
  return { kind: "unavailable", reason: outcome.reason, mayBeTask: true };
}

function outcomeOfEnd({ exit, stderrTail }: ProcessResult, recorder: RunRecorder): AgentOutcome {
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
    const stalled = recorder.started && !recorder.wasInTool && (exit.kind === "silent" || !recorder.responded);
    if (!stalled && !recorder.retryReason) return { kind: "failed", reason: description };
    return {
      kind: "unavailable",
      reason: `${description}, waiting for the model${recorder.retryReason ? `: ${recorder.retryReason}` : ""}`,
      mayBeTask: recorder.responded,
    };
  }
  const lines = stderrTail.trim().split("\n");
  const errorLine = lines.findLast((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1);
  const reason = `${succeeded(exit) ? NO_RESULT : description}${errorLine ? `: ${errorLine}` : ""}`;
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
  if (status === 402) return { kind: "out-of-quota", reason, isBilling: true };
  if (status === 404 || UNKNOWN_MODEL.test(reason)) return { kind: "misconfigured", reason };
  const transient = status === undefined || status === 408 || status === 429 || status >= 500;
  return transient ? { kind: "unavailable", reason } : outcomeOfRefusal(status, reason);
}

const TOO_LONG = /too (long|large)|context (window|length)|token count.* exceeds|flagged/i;

/** Vendors refuse with 400 for the account's sake too. The wordings only refine what the owner is told to do. */
function outcomeOfRefusal(status: number, reason: string): AgentOutcome {
  if (status === 413 || TOO_LONG.test(reason)) return { kind: "failed", reason };
  if (/usage limits?|spend(ing)? (limit|cap)|billing hard limit|credit balance/i.test(reason)) {
    const [, day, time = "00:00"] = /(\d{4}-\d\d-\d\d)(?: at (\d\d:\d\d) UTC)?/.exec(reason) ?? [];
    return { kind: "out-of-quota", reason, resetsAt: Date.parse(`${day}T${time}Z`) || undefined, isBilling: true };
  }
  if (/\bterms\b.*\baccept|\baccept.*\bterms\b/is.test(reason)) return { kind: "needs-login", reason };
  return { kind: "misconfigured", reason, isRefusal: true, mayBeTask: true };
}

/** A CLI that could not renew its login does not say whether the login is gone, or the service that renews it is down. */
export function afterRenewal(outcome: AgentOutcome, login: Login | undefined): AgentOutcome {
  if (outcome.kind !== "needs-login" || !login?.isRenewable) return outcome;
  return { kind: "unavailable", reason: outcome.reason, mayNeedLogin: true };
}

/** The absolute time meant by "resets after 4h28m20s" or "try again in 5 days 22 hours" in an error event. */
export function parseResetDelay(message: string, nowMs: number): number | undefined {
  const span = /(?:resets?|again|retry) (?:after|in) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)/i.exec(message)?.[1] ?? "";
  const totalMs = parseDurationMs(span.toLowerCase());
  return totalMs > 0 ? nowMs + totalMs : undefined;
}

import { durationMs } from "../../common/duration.ts";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import type { Watch } from "./watch.ts";

export function outcomeOf({ exit, stderrTail }: ProcessResult, watch: Watch): AgentOutcome {
  if (watch.cutShort.signal.aborted) return watch.cutShort.signal.reason;
  if (exit.kind === "stopped") return { kind: "stopped" };
  if (exit.kind === "could-not-run") {
    return {
      kind: /was not found|is not executable/.test(exit.reason) ? "misconfigured" : "unavailable",
      reason: exit.reason,
    };
  }
  const hung = exit.kind === "silent" || exit.kind === "timed-out";
  // A result stands even if the CLI then hangs, but a failure may be only its reply to being ended.
  if (watch.verdict && !(hung && watch.verdict.kind === "failed")) return watch.verdict;

  const how = `The agent ${describeExit(exit)}`;
  if (hung) {
    // A busy agent is often between two tools when its time is up; that is not the service's doing.
    const stalled = watch.begun && watch.runningTools.size === 0 && (exit.kind === "silent" || !watch.engaged);
    if (!stalled && !watch.retrying) return { kind: "failed", reason: how };
    return {
      kind: "unavailable",
      reason: `${how}, waiting for the model${watch.retrying ? `: ${watch.retrying}` : ""}`,
    };
  }
  const lines = stderrTail.trim().split("\n");
  const complaint = lines.findLast((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1);
  const reason = `${succeeded(exit) ? "The agent exited without a result" : how}${complaint ? `: ${complaint}` : ""}`;
  if (watch.begun || watch.engaged) return { kind: "failed", reason };
  // It never got to the task, so no task is to blame: it is missing, refuses an option, or was killed.
  const killed = exit.kind !== "exited" || exit.code > 128;
  return { kind: killed ? "unavailable" : "misconfigured", reason };
}

const UNKNOWN_MODEL = /\bmodel\S* .{0,100}(not found|does not exist|is not supported)|entity was not found/i;

/** What an error event means, by the HTTP status where the CLI passes that on. */
export function outcomeOfStatus(status: number | undefined, reason: string): AgentOutcome {
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API key (not valid|expired)/.test(reason))
    return { kind: "needs-login", reason };
  if (status === 402) return { kind: "out-of-quota", reason };
  if (status === 404 || UNKNOWN_MODEL.test(reason)) return { kind: "misconfigured", reason };
  const passing = status === undefined || status === 408 || status === 429 || status >= 500;
  return { kind: passing ? "unavailable" : "failed", reason };
}

/** The absolute time meant by "resets after 4h28m20s" or "try again in 5 days 22 hours" in an error event. */
export function resetAfter(message: string, nowMs: number): number | undefined {
  const span = /(?:resets?|again|retry) (?:after|in) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)/i.exec(message)?.[1] ?? "";
  const totalMs = durationMs(span.toLowerCase());
  return totalMs > 0 ? nowMs + totalMs : undefined;
}

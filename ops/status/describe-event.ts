import { listSome, plural, shortCommit } from "../../common/format.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { GatePurpose, IncidentCause } from "../../ledger/events/factory.ts";
import type { LeftOut, Resolution } from "../../ledger/events/task.ts";
import { describeProof } from "../../ledger/records/evidence.ts";
import { formatRunCost } from "../format/figures.ts";
import { formatClockTime, formatDuration } from "../format/time.ts";
import { describeResearchEvent } from "../research/describe.ts";
import { describeSplitEvent } from "./describe-split.ts";

const GATE_PURPOSES: Record<GatePurpose, string> = {
  landing: "landing",
  "dry-run": "before the merge queue",
  base: "base",
  audit: "closing audit",
  proof: "proof",
};

const INCIDENT_SUBJECTS: Record<IncidentCause, string> = {
  remote: "the remote",
  push: "pushing",
  gates: "running the gates",
  machine: "this machine",
  resources: "disk space or memory",
  "queue-file": "a task file",
  "busy-branch": "pushes from elsewhere",
};

const FLAKINESS_CAUSES = {
  base: "it is flaky on the branch itself",
  change: "this change made it flaky",
  unknown: "it is flaky, and the cause is not known",
};

const RESOLUTIONS: Record<Resolution["how"], string> = {
  union: "by keeping the lines of both sides, as its `merge=union` attribute says",
  changelog: "by keeping the entries of both sides",
  manifest: "by merging it key by key",
  imports: "by keeping the imports and exports of both sides",
  lockfile: "by having its package manager make it again",
};

export const describeGatePurpose = (purpose: GatePurpose): string => GATE_PURPOSES[purpose];

/** An event in words, without its task's name. Undefined for bookkeeping events, such as `precheck.*`. */
export function describeEvent(event: Event): string | undefined {
  switch (event.kind) {
    case "task.filed":
      return `filed: ${event.title}`;
    case "build.started":
      return `building in lane ${event.lane} with ${event.agent}, attempt ${event.attempt}${event.tier === event.lineTier ? "" : `, escalated to ${event.tier}`}`;
    case "build.finished":
      return describeBuild(event);
    case "agent.blamed":
      return `${event.agent} is out, and no task is charged. ${event.reason}`;
    case "work.kept":
      return describeLeftOut(event.leftOut);
    case "work.rewritten":
      return `running ${event.gate} rewrote ${listSome(event.files)}, which is part of the change now`;
    case "conflict.resolved":
      return describeResolutions(event.resolved);
    case "work.resolved":
      return `${describeResolutions(event.resolved)}. That alters the change, so it is checked again`;
    case "job.started":
      return `job started: ${event.job.command}`;
    case "job.finished":
      return [event.report.split("\n", 1)[0], describeLeftOut(event.leftOut)].filter(Boolean).join("; ");
    case "contract.passed":
      return `${event.protectedEdits ? "needs a protected path" : "scope and protected paths OK"}: ${plural(event.size.files, "file")}, +${event.size.added} -${event.size.removed}`;
    case "proof.finished":
      return event.durationMs > 0 ? `proof: ${describeProof(event, 3).join(". ")}` : undefined;
    case "review.skipped":
      return `queued: ${event.reason}`;
    case "review.started":
      return `review round ${event.round} started`;
    case "review.called":
      return `${event.role} ${event.agent} ${event.answered ? "answered" : event.role === "planner" ? "gave no plan" : "gave no verdict"} in ${formatDuration(event.durationMs)}, ${formatRunCost(event)}`;
    case "review.finished":
      if (event.verdict === "none")
        return event.retryAt ? `review waits until ${formatClockTime(event.retryAt)}: ${event.reason}` : undefined;
      return event.verdict === "approved"
        ? `approved by ${event.agent}${event.standIn ? ", standing in for a reviewer" : ""}`
        : `${event.agent} found ${plural(event.blockers.length, "blocker")}`;
    case "gate.finished":
      return event.outcome === "stopped" ? undefined : describeGateRun(event);
    case "gate.reused":
      return `${event.gate} already passed on this tree`;
    case "gate.flaky":
      return `${event.gate} both failed and passed on ${shortCommit(event.commit)}: ${FLAKINESS_CAUSES[event.cause ?? "unknown"]}`;
    case "task.failed":
      return `attempt ${event.attempt} failed: ${event.reason}`;
    case "task.faulted":
      return `could not run, which costs no attempt: ${event.reason}`;
    case "task.conflicted":
      return `conflicts in ${event.files.join(", ")}, and goes back to its builder${event.reason ? `. ${event.reason}` : ""}`;
    case "task.parked":
      return "waits for the branch to turn green";
    case "task.reworded":
      return "its line was reworded, so it goes back to its builder";
    case "task.withdrawn":
    case "task.cancelled":
      return `cancelled: ${event.reason}`;
    case "task.restored":
      return "its line is back in the task file";
    case "task.held":
      return `held: ${event.reason}`;
    case "task.retried":
      return `you retried it${event.note ? `: ${event.note}` : ""}`;
    case "task.approved":
      return `you approved it${event.subject ? `, with the subject: ${event.subject}` : ""}`;
    case "task.landed":
      return `landed as ${shortCommit(event.commit)}${event.found ? " (found in the git history)" : ""}`;
    case "task.verified":
      return "verified: nothing needed to change";
    case "task.reverted":
      return event.isRewound ? "taken off the branch" : `reverted in ${shortCommit(event.commit)}`;
    case "note.parked":
      return `parked a note: ${event.text}`;
    case "lesson.written":
      return `left a lesson: ${event.text}`;
    default:
      return describeResearchEvent(event) ?? describeSplitEvent(event) ?? describeFactoryEvent(event);
  }
}

function describeGateRun({ gate, outcome, commit, durationMs, setupMs, purpose }: Event<"gate.finished">): string {
  const setup = setupMs ? `, ${formatDuration(setupMs)} of it setup` : "";
  return `${gate} ${outcome} on ${shortCommit(commit)} in ${formatDuration(durationMs)}${setup} (${describeGatePurpose(purpose)})`;
}

const describeResolutions = (resolved: Resolution[]): string =>
  resolved.map(({ path, how }) => `resolved a conflict in ${path} ${RESOLUTIONS[how]}`).join("; ");

function describeLeftOut(leftOut: LeftOut[] = []): string | undefined {
  const entries = leftOut.map(({ path, reason }) => `${path}, because ${reason}`);
  return entries.length > 0 ? `left out of the change: ${entries.join("; ")}` : undefined;
}

export function describeAudit({ outcome, commit, reason }: Event<"audit.finished">): string {
  const head = shortCommit(commit);
  if (outcome === "passed") return `The closing audit gated ${head} again from nothing, and it passed`;
  if (outcome === "could-not-run") return `The closing audit of ${head} could not run: ${reason}`;
  return `The closing audit gated ${head} again from nothing, and it failed: ${reason}. The caches were dropped`;
}

function describeBuild(event: Event<"build.finished">): string {
  const { outcome, inputTokens, cachedTokens = 0, outputTokens = 0 } = event;
  const tokens = inputTokens === undefined ? "" : `${inputTokens + cachedTokens + outputTokens} tokens, `;
  const spent = `${formatDuration(event.durationMs)}, ${tokens}${formatRunCost(event)}`;
  if (event.question) return `${event.agent} asks, after ${spent}: ${event.question}`;
  if (outcome.kind === "finished" || outcome.kind === "stopped" || outcome.kind === "failed")
    return `${event.agent} ${outcome.kind} after ${spent}${event.status && event.status !== "done" ? `, and says: ${event.status}` : ""}`;
  const reset =
    outcome.kind === "out-of-quota" && outcome.resetsAt ? ` until ${formatClockTime(outcome.resetsAt)}` : "";
  const state = {
    "out-of-quota": "is out of quota",
    unavailable: "is unavailable",
    "needs-login": "needs a login",
    misconfigured: "is misconfigured",
  };
  return `${event.agent} ${state[outcome.kind]}${reset}, which costs no attempt: ${outcome.reason}`;
}

function describeFactoryEvent(event: Event): string | undefined {
  switch (event.kind) {
    case "daemon.started":
      return `Started with ${plural(event.lanes, "lane")}${event.sandboxed ? "" : ", and no sandbox"}`;
    case "daemon.stopped":
      return `Stopped, because ${event.reason}`;
    case "ledger.replaced":
      return `The ledger was corrupt (${event.reason}), and is kept as ${event.keptAs}`;
    case "config.reloaded":
      return "Reloaded nightmill.yaml";
    case "config.refused":
      return `Kept the last good config: ${event.reason}`;
    case "factory.paused":
      return "Paused";
    case "factory.resumed":
      return "Resumed";
    case "window.closed":
      return `Outside the scheduled hours; work begins at ${formatClockTime(event.until)}`;
    case "trouble.began":
      return `${event.reason} → ${event.next}`;
    case "trouble.ended":
      return `The problem with ${INCIDENT_SUBJECTS[event.cause]} is resolved`;
    case "base.red":
      return `The branch is red at ${shortCommit(event.commit)}: ${event.reason}`;
    case "audit.finished":
      return describeAudit(event);
    case "deploy.finished": {
      const batch = event.tasks.length > 0 ? ` (${listSome(event.tasks, 10)})` : "";
      return event.outcome === "deployed"
        ? `Deployed ${shortCommit(event.commit)}${batch}`
        : `Deploys have stopped: ${event.reason}${batch}`;
    }
    default:
      return undefined;
  }
}

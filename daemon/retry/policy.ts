// The whole retry policy: what each kind of setback costs a task, when it runs again, and when it needs the owner.
import type { Task } from "../../backlog/task.ts";
import { backoffMs } from "../../common/backoff.ts";
import { plural } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import { TIERS, type Tier } from "../../config/tiers.ts";
import { titleOf } from "../../gates/land/commit-message.ts";
import { findSubjectProblem } from "../../gates/land/subject.ts";
import type { HoldCause } from "../../ledger/events/task.ts";
import type { FactoryRecord, Outage } from "../../ledger/records/factory.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { describeTaskCap } from "../host/budget.ts";
import { canBeSplit, splitStageOf } from "../split/stage.ts";

const FAILURES_PER_TIER = 2;
const CONFLICTS_MAX = 8;
/** A builder that says `partial` is resumed until it has said so this often, or has made no progress. */
const PARTIAL_RUNS_MAX = 3;
/** A plan that is refused goes back to the planner twice. */
export const PLANNER_TRIES_MAX = 3;
const INFRASTRUCTURE_ERRORS_MAX = 5;
/** Infrastructure errors on this many tasks in a row are an incident of the machine. */
const TASKS_IN_A_ROW = 3;
const REVIEWER_OUTAGES_MAX = 3;
/** Gates that still rewrite a change after this many rounds are undoing each other, and that is a failure. */
export const REWRITES_MAX = 4;

/** A builder gets one chance to do without a protected path: in its own check, or else in a second run. Then the owner decides. */
export const mayWaitForProtected = ({ totals, builder, isWarned }: TaskRecord): boolean =>
  isWarned === true || totals.runs > 1 || !builder;

/** The next tier takes over after two failures, or at once when the same change fails in the same way again. */
export function tierAfter(lineTier: Tier, failures: string[]): Tier {
  let tier = TIERS.indexOf(lineTier);
  let failuresInTier = 0;
  for (const [index, signature] of failures.entries()) {
    failuresInTier += 1;
    if (failuresInTier < FAILURES_PER_TIER && signature !== failures[index - 1]) continue;
    tier += 1;
    failuresInTier = 0;
  }
  return TIERS[tier] ?? "T3";
}

/** The wait after an infrastructure error, or for a reviewer to be free. Nothing once it is over. */
export function backoffOf(record: TaskRecord | undefined, now: number): { until: number; reason: string } | undefined {
  if (!record) return undefined;
  const { lastError, infrastructureErrors } = record.sinceRetry;
  const until = lastError ? lastError.at + backoffMs(Math.max(1, infrastructureErrors)) : 0;
  if (lastError && until > now) return { until, reason: lastError.reason };
  const postponed = record.state.kind === "reviewing" ? record.state.postponed : undefined;
  return postponed && postponed.until > now ? postponed : undefined;
}

/** Why an unfinished task needs the owner now, if it does. */
export function holdFor(
  record: TaskRecord,
  task: Task | undefined,
  config: Config,
): { cause: HoldCause; reason: string; details?: string } | undefined {
  const { state, sinceRetry, lastFailure, review, feedback, work } = record;
  const { failures, conflicts, partials, meteredUsd, infrastructureErrors, lastError } = sinceRetry;
  if (infrastructureErrors >= INFRASTRUCTURE_ERRORS_MAX)
    return { cause: "faults", reason: `It could not run, ${INFRASTRUCTURE_ERRORS_MAX} times: ${lastError?.reason}` };
  // The subject is judged last, so that a change which waits for the owner anyway needs only one answer.
  const badSubject =
    state.kind === "queued" &&
    config.commit.subject &&
    findSubjectProblem(record, titleOf(record, task), config.commit.subject);
  if (badSubject) return { cause: "subject", reason: `It is ready to land. ${badSubject}` };
  if (state.kind !== "ready" || !task) return undefined;
  const { reason } = state;
  const { split, origin } = record;
  const stage = origin === "line" ? splitStageOf(task, record) : undefined;
  // These call no model, and what has been paid for is not held back by a cap.
  if (stage === "write-steps" || stage === "complete") return undefined;
  if (split?.isTooBig && (origin !== "line" || !canBeSplit(task)))
    return { cause: "unfinished", reason: `${reason}, and it cannot be split further`, details: record.summary };
  if (stage && (split?.refusals?.length ?? 0) >= PLANNER_TRIES_MAX) {
    const last = split?.refusals?.at(-1)?.reason;
    return {
      cause: "plan",
      reason: `It could not be split in ${PLANNER_TRIES_MAX} tries. ${last}`,
      details: record.summary,
    };
  }
  if (feedback?.kind === "partial" && partials.length > 0) {
    const isStuck = partials.at(-1) === (partials.at(-2) ?? work?.base);
    const why = isStuck ? "its last run changed nothing" : `it has had ${PARTIAL_RUNS_MAX} runs`;
    if (isStuck || partials.length >= PARTIAL_RUNS_MAX)
      return { cause: "unfinished", reason: `${feedback.reason}, and ${why}`, details: feedback.evidence };
  }
  const isOutOfAttempts = failures.length >= config.limits.attempts;
  // The gates passed it, so the owner can overrule the reviewer.
  const isBlocked = lastFailure?.stage === "review" && review && review.open.length > 0;
  if (isBlocked && (review.rounds >= config.review.rounds || isOutOfAttempts))
    return { cause: "approval", reason: `${reason} (round ${review.rounds})` };
  if (task.run && (failures.length > 0 || (conflicts > 0 && !task.repeatable)))
    return { cause: "job", reason: `${reason}. A script is not run again unless you retry it` };
  if (isOutOfAttempts) return { cause: "attempts", reason: `${reason} (${plural(failures.length, "attempt")})` };
  const isRepeated = failures.length > 1 && failures.at(-1) === failures.at(-2);
  if (isRepeated && tierAfter(task.tier, failures.slice(0, -1)) === "T3")
    return { cause: "attempts", reason: `${reason}, twice with the same change and no higher tier to try` };
  if (conflicts >= CONFLICTS_MAX) return { cause: "conflicts", reason: `${reason} (${CONFLICTS_MAX} times)` };
  const overCap = describeTaskCap(meteredUsd, config.budget);
  return overCap ? { cause: "budget", reason: overCap } : undefined;
}

/** Whose an infrastructure error in this task's step is: the task's, the whole machine's, or an open incident's. */
export function blameForError(
  task: string,
  { erroredTasks, incidents }: FactoryRecord,
): "task" | "machine" | "incident" {
  if (incidents.gates || incidents.resources) return "incident";
  return incidents.machine || new Set([...erroredTasks, task]).size >= TASKS_IN_A_ROW ? "machine" : "task";
}

/** A reviewer that is briefly unavailable is waited for, a few times. */
export const needsOwner = ({ kind, strikes }: Outage): boolean =>
  kind !== "unavailable" || strikes >= REVIEWER_OUTAGES_MAX;

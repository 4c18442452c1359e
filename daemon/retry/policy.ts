import type { Task } from "../../backlog/task.ts";
import { plural } from "../../common/phrases.ts";
import type { HoldCause } from "../../ledger/events/task.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { tierAfter } from "../host/quota.ts";
import type { Facts } from "../plan/world.ts";

const FAULTS_MAX = 5;
const CONFLICTS_MAX = 8;

/** Why a task that has not ended needs the owner now, if it does. */
export function holdFor(
  record: TaskRecord,
  task: Task | undefined,
  { config }: Facts,
): { cause: HoldCause; reason: string } | undefined {
  const { failures, reason, lastFailure, review } = record;
  if (record.faults >= FAULTS_MAX)
    return { cause: "faults", reason: `It could not run, ${FAULTS_MAX} times: ${reason}` };
  if (record.phase !== "ready" || !task) return undefined;
  // The gates passed it, so the owner can overrule the reviewer.
  const isBlocked = lastFailure?.stage === "review" && review && review.open.length > 0;
  if (isBlocked && (review.rounds >= config.review.rounds || failures >= config.limits.attempts))
    return { cause: "approval", reason: `${reason} (round ${review.rounds})` };
  if (task.run) {
    const wouldRepeat = failures > 0 || (record.conflicts > 0 && !task.repeatable);
    if (wouldRepeat) return { cause: "job", reason: `${reason}. A script is not run again unasked` };
  }
  if (failures >= config.limits.attempts) {
    return { cause: "attempts", reason: `${reason} (${plural(failures, "attempt")})` };
  }
  if (lastFailure?.repeated && tierAfter(task.tier, record.escalations - 1) === "T3") {
    return { cause: "attempts", reason: `${reason}, twice with the same change and no higher tier to try` };
  }
  if (record.conflicts >= CONFLICTS_MAX) return { cause: "conflicts", reason: `${reason} (${CONFLICTS_MAX} times)` };
  if (record.meteredUsd > 0 && record.meteredUsd >= config.budget.usd_per_task) {
    return {
      cause: "budget",
      reason: `It has cost $${record.meteredUsd.toFixed(2)}, and budget.usd_per_task is ${config.budget.usd_per_task}`,
    };
  }
  return undefined;
}

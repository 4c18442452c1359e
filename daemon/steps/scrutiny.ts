import type { Task } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import { eligibleReviewers } from "../../gates/review/independence.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { changesTestedBehaviour, isProven } from "../../ledger/records/evidence.ts";
import { isFullyApproved, type TaskRecord } from "../../ledger/records/task.ts";

/** Who has to look at a change before it lands. A `brief` review is one call, and is done without if nobody answers. */
export type Scrutiny = "owner" | "review" | "brief" | "none";

type Checked = Pick<TaskRecord, "contract" | "proof" | "review" | "builtBy" | "builder" | "builderStatus">;

export function scrutinyOf(checked: Checked, task: Task, config: Config): Scrutiny {
  const { contract, proof, review, builtBy } = checked;
  if (contract?.protectedEdits) return "owner";
  if (isFullyApproved(checked) || (review?.approvedBy && !changesTestedBehaviour(proof))) return "none";
  const hasBlocker = review !== undefined && review.open.length > 0;
  if (contract?.reviewReasons.length || changesTestedBehaviour(proof) || (hasBlocker && !review.isBrief))
    return "review";
  if (hasBlocker) return "brief";
  const isInDoubt = Boolean(proof?.doubts.length) || (isProven(proof) && lacksStatus(checked, config));
  // No model wrote a script's change, and research is judged by its own rules.
  if (!isInDoubt || !config.review.unproven || task.run || task.research) return "none";
  return eligibleReviewers({ builtBy, reasons: [], proof }, config).deciding.length > 0 ? "brief" : "none";
}

/** Whether tests show that the change does its task, and its builder says that it is done. */
export const isBeyondDoubt = (checked: Checked, config: Config): boolean =>
  isProven(checked.proof) && !lacksStatus(checked, config);

/** A program that prints no status is done. A model that leaves it out may have said otherwise in prose. */
const lacksStatus = ({ builder, builderStatus }: Checked, { agents }: Config): boolean =>
  builder !== undefined && builderStatus === undefined && agents[builder.agent]?.cli !== "command";

/** The event that queues a change which nobody has to look at. */
export function skipReview(task: string, { proof, review }: Checked): NewEvent {
  const isUnproven = !isProven(proof) && proof?.doubts.length;
  const reason = review?.approvedBy
    ? `This very change was approved by ${review.approvedBy}`
    : isUnproven
      ? "It lands as unproven, with no review"
      : "No review needed";
  return { kind: "review.skipped", task, reason };
}

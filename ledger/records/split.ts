import type { PlannedStep, PlanRefusal } from "../events/split.ts";

/** How far a line is in being split. Its steps are read from the task files, where the owner may edit them. */
export interface Split {
  /** A builder has said that the task is too big, and no steps have been written since. */
  isTooBig?: boolean;
  /** Since the owner's last `retry`. */
  refusals?: PlanRefusal[];
  /** A plan that has been paid for, and is not in a task file yet. */
  unwritten?: PlannedStep[];
  isWritten?: boolean;
  /** What the line said when its steps were planned. */
  planned?: { title: string; contentHash?: string };
  isApproved?: boolean;
  /** The steps that had landed when the line's own checks were last started. */
  completed?: string[];
}

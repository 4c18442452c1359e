import type { BacklogTask } from "../../backlog/snapshot.ts";
import { meaningOf } from "../../backlog/task.ts";
import type { Backlog } from "./sources.ts";

/** An edit takes effect after this long, in case the owner is still typing. */
const EDIT_DELAY_MS = 10_000;

/** Sets when the edits between two snapshots take effect. `isRemoval` says whether a line's going matters. */
export function delayEdits(previous: Backlog, next: Backlog, isRemoval: (task: BacklogTask) => boolean): void {
  const due = Date.now() + EDIT_DELAY_MS;
  for (const task of next.ranked)
    task.startsAt = isUnedited(task, previous, next) ? previous.byId.get(task.id)?.startsAt : due;
  const hasGone = (task: BacklogTask) => next.byId.get(task.id)?.done !== false && isRemoval(task);
  next.removalsCountAt = previous.ranked.some(hasGone) ? due : previous.removalsCountAt;
}

/** No delay can end further off than its own length. If one does, the clock was set back, and the delay starts anew. */
export function followClock(backlog: Backlog): void {
  const latest = Date.now() + EDIT_DELAY_MS;
  const isTooLate = (time = 0) => time > latest;
  for (const task of backlog.ranked) if (isTooLate(task.startsAt)) task.startsAt = latest;
  if (isTooLate(backlog.removalsCountAt)) backlog.removalsCountAt = latest;
}

/** A question's steps come and go with nobody typing, so for them it is the question's own line that counts. */
function isUnedited({ id, research }: BacklogTask, previous: Backlog, next: Backlog): boolean {
  const lineIn = (backlog: Backlog) =>
    research ? backlog.research?.questions.get(research.question)?.line : backlog.byId.get(id);
  const before = lineIn(previous);
  const now = lineIn(next);
  return before !== undefined && now !== undefined && meaningOf(before) === meaningOf(now);
}

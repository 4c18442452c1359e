import { hasOwnId, reusedId } from "./ids.ts";
import { LIKENESS, type Likeness } from "./likeness.ts";
import type { TaskLine, TaskName } from "./task.ts";

/** A task that was started or has landed, here or from another clone. */
export interface KnownTask {
  id: string;
  /** With any secret masked. */
  title: string;
  /** The id that its line gives itself, if a correction has changed that. */
  lineId?: string;
  /** What its line said when a planner split it. */
  planned?: { title: string; contentHash?: string };
  /** For a step, the line that it was started for. */
  stepOf?: TaskName;
  /** Set also if it was reverted since. */
  landing?: {
    commit: string;
    /** What its line said in all. Absent once it is reverted, since the line may be reworded for another try. */
    contentHash?: string;
    /** Only the commit's subject is known, which may or may not be the line's title. */
    isTitleUnsure: boolean;
  };
}

/** What a line is to a known task: that task, another one, or not to be guessed. */
export type Relation = "same" | "unclear" | "new";

/**
 * Two things speak for a line being the task: it has the task's id, and the owner wrote it over the task's line before
 * seeing the tick. The more of them hold, the further the titles may be apart.
 */
export function relationOf(line: TaskLine, task: KnownTask, ofTitles: Likeness, isOverwritten: boolean): Relation {
  const { landing } = task;
  const hasItsId = task.id === line.id || task.id.startsWith(reusedId(line.id, ""));
  if (!landing) return ofTitles >= LIKENESS.corrected ? "same" : "new";
  // A derived id holds a hash of the title, but not of its case.
  const likeness = hasItsId && !hasOwnId(line) && ofTitles !== LIKENESS.nearlySame ? LIKENESS.same : ofTitles;
  if (likeness >= LIKENESS.corrected) {
    const isSameText = (landing.contentHash ?? line.contentHash) === line.contentHash;
    const hasOtherDetails = likeness === LIKENESS.same && !isSameText && !line.done;
    return isOverwritten || (hasItsId && !hasOtherDetails) ? "same" : "unclear";
  }
  if (!hasItsId) return likeness >= (isOverwritten ? LIKENESS.similar : LIKENESS.nearlySame) ? "unclear" : "new";
  // Release 0.1.0 cut a long subject short.
  if (task.title.endsWith("…") && line.title.startsWith(task.title.slice(0, -1))) return "same";
  const isClose = likeness >= (isOverwritten ? LIKENESS.related : LIKENESS.reworded);
  return isClose || landing.isTitleUnsure ? "unclear" : "new";
}

import { formatLocation } from "../common/format.ts";
import type { RankOrder } from "../config/tiers.ts";
import { findDependencyProblems, rankTasks } from "./rank.ts";
import type { SourceReading } from "./source.ts";
import type { FindKnownTask } from "./step-owners.ts";
import { joinSteps, rankStepsUnderLines } from "./steps.ts";
import { PARKING_FILE, type Problem, type TaskLine } from "./task.ts";

export interface BacklogTask extends TaskLine {
  /** The name of its source. */
  file: string;
  /** Whether it is ticked in the landing commit, and not in the checkout. */
  tracked: boolean;
  /** A line that was just edited does not start before this time, in case the owner is still typing. */
  startsAt?: number;
}

export interface BacklogProblem extends Problem {
  file: string;
}

/** The tasks of all sources, at one moment. */
export interface BacklogSnapshot {
  /** The open tasks, in the order in which they are built. */
  ranked: BacklogTask[];
  /** Open and done. */
  byId: Map<string, BacklogTask>;
  problems: BacklogProblem[];
  /** A line that has gone does not count as removed before this time, in case the owner is moving it. */
  removalsCountAt?: number;
}

export const EMPTY_BACKLOG: BacklogSnapshot = { ranked: [], byId: new Map(), problems: [] };

/** Joins the sources' tasks and ranks them. The parking lot's rank after all others. */
export function snapshotOf(
  readings: SourceReading[],
  order: RankOrder,
  isLanded: (id: string) => boolean,
  findKnown: FindKnownTask = () => undefined,
): BacklogSnapshot {
  joinSteps(readings, findKnown);
  const byId = new Map<string, BacklogTask>();
  const problems: BacklogProblem[] = [];
  for (const { file, tracked, ...reading } of readings) {
    for (const problem of reading.problems) problems.push({ ...problem, file });
    for (const task of reading.tasks) {
      const other = byId.get(task.id);
      // Assigned in place: each reading is fresh, and a copy of every task would double its memory.
      if (!other) byId.set(task.id, Object.assign(task, { file, tracked: tracked && !task.isTickedInPlace }));
      else if (!task.done) {
        const message = `This repeats ${formatLocation(other)}, and is not built. Remove one, or give it its own id.`;
        problems.push({ file, line: task.line, message });
      }
    }
  }
  const all = [...byId.values()];
  for (const [id, message] of findDependencyProblems(all, isLanded)) {
    const task = byId.get(id);
    if (!task) continue;
    task.problem ??= message;
    problems.push({ file: task.file, fileInFolder: task.fileInFolder, line: task.line, message });
  }
  const open = all.filter(({ done }) => !done);
  const groups = [open.filter(({ file }) => file !== PARKING_FILE), open.filter(({ file }) => file === PARKING_FILE)];
  return { ranked: rankStepsUnderLines(groups.flatMap((tasks) => rankTasks(tasks, order))), byId, problems };
}

export const describeProblem = (problem: BacklogProblem): string => `${formatLocation(problem)}: ${problem.message}`;

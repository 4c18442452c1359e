// Joins the steps of split lines to those lines, whichever source each is in.
import type { SourceReading } from "./source.ts";
import type { Goal, TaskLine } from "./task.ts";

/**
 * A step waits for what its line waits for, and the line waits for its steps. An open step whose line is ticked or
 * gone is taken out, and becomes a problem.
 */
export function joinSteps(readings: SourceReading[]): void {
  if (!readings.some(({ tasks }) => tasks.some(({ stepOf }) => stepOf))) return;
  const lines = new Map<string, { line: TaskLine; after: string[] }>();
  // A line comes before its steps, so no list of steps can be its own ancestor.
  for (const reading of readings) {
    reading.tasks = reading.tasks.filter((task) => {
      const owner = task.stepOf === undefined ? undefined : lines.get(task.stepOf);
      if (task.stepOf !== undefined && !task.done && (!owner || owner.line.done)) {
        const what = owner ? "is ticked" : "has gone, or has another id";
        const message = `This is a step of ${task.stepOf}, which ${what}, so it is not built. Delete it, or move it out of its list.`;
        reading.problems.push({ line: task.line, message });
        return false;
      }
      if (owner) adopt(owner.line, owner.after, task);
      if (!lines.has(task.id)) lines.set(task.id, { line: task, after: task.after });
      return true;
    });
  }
}

function adopt(line: TaskLine, lineWaitsFor: string[], step: TaskLine): void {
  step.goal = line.goal ?? goalOf(line);
  step.after = [...new Set([...lineWaitsFor, ...step.after])];
  if (!line.steps) {
    line.steps = [];
    line.after = [...lineWaitsFor];
    // The steps may leave nothing for the line itself to change.
    line.verify = true;
  }
  line.steps.push(step.id);
  line.after.push(step.id);
}

const goalOf = ({ id, title, details, scope, artifacts }: Goal): Goal => ({
  id,
  title,
  details,
  scope,
  artifacts,
});

/** Ranks each line's steps right after it, so that they are built in its turn and listed under it. */
export function rankStepsUnderLines<T extends TaskLine>(ranked: T[]): T[] {
  const stepsByLine = new Map<string, T[]>();
  for (const task of ranked) {
    if (task.stepOf === undefined) continue;
    if (!stepsByLine.has(task.stepOf)) stepsByLine.set(task.stepOf, []);
    stepsByLine.get(task.stepOf)?.push(task);
  }
  if (stepsByLine.size === 0) return ranked;
  const withSteps = (task: T): T[] => [task, ...(stepsByLine.get(task.id) ?? []).flatMap(withSteps)];
  return ranked.filter(({ stepOf }) => stepOf === undefined).flatMap(withSteps);
}

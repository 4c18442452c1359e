// Joins the steps of split lines to those lines, whichever source each is in.
import type { SourceReading } from "./source.ts";
import { type FindKnownTask, markerFor, type Ownership, StepOwners, type Steps } from "./step-owners.ts";
import type { Goal, TaskLine } from "./task.ts";

/**
 * A step waits for what its line waits for, and the line waits for its steps. An open step whose line is ticked,
 * gone or in doubt is taken out, and becomes a problem.
 */
export function joinSteps(readings: SourceReading[], findKnown: FindKnownTask): void {
  if (!readings.some(({ tasks }) => tasks.some(({ stepOf }) => stepOf !== undefined))) return;
  const owners = new StepOwners(
    readings.flatMap(({ tasks }) => tasks),
    findKnown,
  );
  const above = new Map<string, TaskLine>();
  const places = new Map<TaskLine, { reading: SourceReading; after: string[] }>();
  for (const reading of readings) {
    const lists = groupSteps(reading.tasks);
    const ownerships = new Map<Steps, Ownership>();
    reading.tasks = reading.tasks.filter((task) => {
      const steps = lists.get(task);
      if (steps) {
        const ownership = ownerships.get(steps) ?? owners.find(steps, above);
        ownerships.set(steps, ownership);
        const { line, isUnclear, needsBuilder } = ownership;
        const place = line && places.get(line);
        if (place && isUnclear) flagUnclear(line, place.reading, ownership, reading.file);
        if (place && !isUnclear && (task.done || !line.done)) {
          adopt(line, place.after, task);
          if (needsBuilder) line.needsBuilder = true;
        } else if (task.done) task.stepOf = undefined;
        else {
          reading.problems.push({ line: task.line, message: describeOrphan(task, ownership) });
          return false;
        }
      }
      if (!above.has(task.id)) above.set(task.id, task);
      places.set(task, { reading, after: task.after });
      return true;
    });
  }
}

/** Finds the list that each step is in. */
function groupSteps(tasks: TaskLine[]): Map<TaskLine, Steps> {
  const byMarker = new Map<string, Steps>();
  const lists = new Map<TaskLine, Steps>();
  for (const task of tasks) {
    if (task.stepOf === undefined) continue;
    const marker = JSON.stringify([task.stepOf, task.plannedFor]);
    const earlier = byMarker.get(marker);
    earlier?.push(task);
    const steps = earlier ?? [task];
    byMarker.set(marker, steps);
    lists.set(task, steps);
  }
  return lists;
}

function flagUnclear(line: TaskLine, { problems }: SourceReading, { task }: Ownership, file: string): void {
  if (line.done || line.problem) return;
  line.problem = `This may be the task "${task?.title}", which has steps in ${file}, so it is not built. If it is other work, delete those steps. If they are its own, change their marker to: ${markerFor(line)}`;
  problems.push({ line: line.line, fileInFolder: line.fileInFolder, message: line.problem });
}

function describeOrphan({ stepOf }: TaskLine, { task, line }: Ownership): string {
  const name = task ? `"${task.title}"` : stepOf || "a line";
  const what = line?.done ? "is ticked" : line ? "may have become another task" : "has gone";
  return `This is a step of ${name}, which ${what}, so it is not built. Delete it, move it out of its list, or name its line in the marker: #steps of <id> "<title>"`;
}

function adopt(line: TaskLine, lineWaitsFor: string[], step: TaskLine): void {
  step.stepOf = line.id;
  step.lineTitle = line.title;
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

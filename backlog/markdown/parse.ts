import type { ParsedTasks, TaskLine } from "../task.ts";
import { makeIdsUnique } from "./duplicates.ts";
import { type Entry, readEntries } from "./entries.ts";
import { quoted } from "./excerpt.ts";
import { explainNoCheckboxes } from "./no-checkboxes.ts";
import { parseOutline } from "./outline.ts";
import { parseEntry } from "./parse-entry.ts";
import { flagPlaceholders } from "./placeholders.ts";
import { type AddProblem, createProblemList } from "./problems.ts";
import type { InactiveSection } from "./sections.ts";
import { linkSteps, type StepOwner } from "./step-lists.ts";
import { emptyTags } from "./tags.ts";
import { detectNumbering, resolveNumbers } from "./task-numbers.ts";

const STRUCK = "This line is struck through, so it is left out. Tick it, delete it, or remove the ~~.";
const ODD_SPACE = "This box holds a no-break or wide space, so the line is left out. Type a plain space there.";

/** Parses a task file. Anything that looks like a task but cannot be read as one is listed in `problems`. */
export function parseTaskFile(text: string): ParsedTasks {
  const outline = parseOutline(text);
  const numbering = detectNumbering(outline);
  const { addProblem, listProblems } = createProblemList();
  const tasks: TaskLine[] = [];
  const taggedWanted = new Set<TaskLine>();
  const inactiveTasks = new Map<TaskLine, InactiveSection>();
  const stepOwners = new Map<TaskLine, StepOwner>();
  let hasBoxes = false;

  const addEntry = (entry: Entry): void => {
    hasBoxes = true;
    const { line, box, boxAt, inactive } = entry;
    // A tick overwrites one byte, and any space but the plain one is longer than that.
    const problem = box.problem ?? (text[boxAt] === box.mark ? undefined : ODD_SPACE);
    if (problem) {
      if (!inactive?.skipped) addProblem(line, problem);
      return;
    }
    const tags = emptyTags(numbering);
    const task = parseEntry(entry, tags);
    if (entry.stepOf !== undefined) stepOwners.set(task, entry.stepOf);
    if (task.done) {
      tasks.push(task);
    } else if (!tags.skip && (tags.wanted || !inactive?.skipped)) {
      if (/^[*_]*~~.+~~/s.test(task.title)) {
        addProblem(line, STRUCK);
        return;
      }
      tasks.push(task);
      if (tags.wanted) taggedWanted.add(task);
      else if (inactive) inactiveTasks.set(task, inactive);
    }
  };
  const lastInactive = readEntries(outline, addEntry, addProblem);

  flagPlaceholders(tasks, taggedWanted);
  makeIdsUnique(tasks);
  resolveNumbers(tasks);
  for (const task of tasks) if (task.problem && !inactiveTasks.has(task)) addProblem(task.line, task.problem);
  flagInactiveTasks(inactiveTasks, addProblem);
  const problems = listProblems();
  const parsed: ParsedTasks = {
    tasks: linkSteps(tasks, stepOwners),
    problems: hasBoxes || problems.length > 0 ? problems : explainNoCheckboxes(outline),
  };
  if (lastInactive) parsed.inactiveSectionLevel = lastInactive.level;
  return parsed;
}

/** Sets a problem on each task in an inactive section, but lists it only once, at the section's heading. */
function flagInactiveTasks(inactiveTasks: Map<TaskLine, InactiveSection>, addProblem: AddProblem): void {
  let last: InactiveSection | undefined;
  let message = "";
  for (const [task, inactive] of inactiveTasks) {
    if (inactive !== last) {
      message = `${quoted(inactive.name)} does not sound like work to do now, so its open boxes are not built. Add #skip to that line if this is right, or #wanted if not.`;
      addProblem(inactive.line, message);
    }
    last = inactive;
    task.problem = message;
  }
}

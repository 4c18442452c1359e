import type { ParsedTasks, TaskLine } from "../task.ts";
import { checkTaskCount } from "../task-limit.ts";
import { makeIdsUnique } from "./duplicates.ts";
import { CONFLICT_PROBLEM, type Entry, readEntries } from "./entries.ts";
import { restoreWords } from "./escapes.ts";
import { quoted } from "./excerpt.ts";
import { explainNoCheckboxes } from "./no-checkboxes.ts";
import { parseOutline } from "./outline.ts";
import { parseEntry } from "./parse-entry.ts";
import { flagPlaceholders } from "./placeholders.ts";
import { type AddProblem, createProblemList } from "./problems.ts";
import { attachSectionTexts } from "./section-text.ts";
import type { InactiveSection } from "./sections.ts";
import { linkSteps, type StepList } from "./step-lists.ts";
import { emptyTags } from "./tags.ts";
import { detectNumbering, resolveNumbers } from "./task-numbers.ts";

const STRUCK = "This line is struck through, so it is left out. Tick it, delete it, or remove the ~~.";
const CHECKLISTS_OF_A_DOCUMENT = 3;
/** A box at the margin. Counting these takes no memory, so most lists past the limit are refused unparsed. */
const UNINDENTED_BOX = /^[-*+] \[[ xX]\] /gm;

/** Parses a task file. Anything that looks like a task but cannot be read as one is listed in `problems`. */
export function parseTaskFile(text: string): ParsedTasks {
  let count = 0;
  for (const _ of text.matchAll(UNINDENTED_BOX)) checkTaskCount(++count);
  const outline = parseOutline(text);
  const numbering = detectNumbering(outline);
  const { addProblem, listProblems } = createProblemList();
  const tasks: TaskLine[] = [];
  const taggedWanted = new Set<TaskLine>();
  const inactiveTasks = new Map<TaskLine, InactiveSection>();
  const stepLists = new Map<TaskLine, StepList>();
  const boxEnds = new Map<number, number>();

  const addEntry = (entry: Entry): void => {
    const { line, box, inactive } = entry;
    checkTaskCount(boxEnds.set(line, entry.end).size);
    if (box.problem) {
      if (!inactive?.skipped) addProblem(line, box.problem);
      return;
    }
    const tags = emptyTags(numbering);
    const task = parseEntry(entry, tags);
    if (entry.stepList) stepLists.set(task, entry.stepList);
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

  attachSectionTexts(outline, tasks, boxEnds);
  flagPlaceholders(tasks, taggedWanted);
  makeIdsUnique(tasks);
  resolveNumbers(tasks);
  for (const task of tasks) if (task.problem && !inactiveTasks.has(task)) addProblem(task.line, task.problem);
  flagInactiveTasks(inactiveTasks, addProblem);
  const problems = listProblems();
  const parsed: ParsedTasks = {
    tasks: linkSteps(tasks, stepLists),
    problems: boxEnds.size > 0 || problems.length > 0 ? problems : explainNoCheckboxes(outline),
  };
  for (const task of parsed.tasks) restoreWords(task);
  if (problems.some(({ message }) => message === CONFLICT_PROBLEM)) parsed.isConflicted = true;
  if (lastInactive) parsed.inactiveSectionLevel = lastInactive.level;
  return parsed;
}

/**
 * Sets a problem on each task in an inactive section, but lists it only once, at the section's heading. A checklist
 * that comes again and again belongs to a document whose tasks are its headings, and is listed once in all.
 */
function flagInactiveTasks(inactiveTasks: Map<TaskLine, InactiveSection>, addProblem: AddProblem): void {
  const sections = [...new Set(inactiveTasks.values())];
  const checklists = sections.filter(({ isChecklist }) => isChecklist);
  const isDocument = checklists.length >= CHECKLISTS_OF_A_DOCUMENT;
  const messages = new Map<InactiveSection, string>();
  for (const section of sections) {
    const isPartOfDocument = isDocument && section.isChecklist;
    const message = isPartOfDocument
      ? `${quoted(section.name)} is one of ${checklists.length} checklists, whose boxes are criteria and are not built. To turn this document into tasks, run: nightmill plan <file>`
      : `${quoted(section.name)} does not sound like work to do now, so its open boxes are not built. Add #skip to that line if this is right, or #wanted if not.`;
    messages.set(section, message);
    if (!isPartOfDocument || section === checklists[0]) addProblem(section.line, message);
  }
  for (const [task, section] of inactiveTasks) task.problem = messages.get(section);
}

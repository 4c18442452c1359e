import type { ParsedTasks, TaskLine } from "../task.ts";
import { type Entry, readEntries } from "./entries.ts";
import { taskOf } from "./entry-task.ts";
import { stopLookalikes } from "./lookalikes.ts";
import { whyNoBoxes } from "./no-boxes.ts";
import { numberingOf, resolveNumbers } from "./numbers.ts";
import { outlineOf } from "./outline.ts";
import { problemList, type Report } from "./problems.ts";
import { separateRepeats } from "./repeats.ts";
import type { Aside } from "./sections.ts";
import { quoted } from "./spelling.ts";
import { noTags } from "./tags.ts";

const STRUCK = "This line is struck through, so it is left out. Tick it, delete it, or remove the ~~.";
const ODD_SPACE = "This box holds a no-break or wide space, so the line is left out. Type a plain space there.";

/** Reads a queue file. Whatever looks like a task and cannot be taken as one is named among the problems. */
export function parseTaskFile(text: string): ParsedTasks {
  const outline = outlineOf(text);
  const numbering = numberingOf(outline);
  const { report, list } = problemList();
  const tasks: TaskLine[] = [];
  const vouched = new Set<TaskLine>();
  const setAside = new Map<TaskLine, Aside>();
  let hasBoxes = false;

  const take = (entry: Entry): void => {
    hasBoxes = true;
    const { line, box, boxAt, aside } = entry;
    // A tick replaces one byte, and other spaces take more.
    const flaw = box.flaw ?? (text[boxAt] === box.mark ? undefined : ODD_SPACE);
    if (flaw) {
      if (!aside?.skipped) report(line, flaw);
      return;
    }
    const tags = noTags(numbering);
    const task = taskOf(entry, tags);
    if (task.done) {
      tasks.push(task);
    } else if (!tags.skip && (tags.wanted || !aside?.skipped)) {
      if (/^[*_]*~~.+~~/s.test(task.title)) {
        report(line, STRUCK);
        return;
      }
      tasks.push(task);
      if (tags.wanted) vouched.add(task);
      else if (aside) setAside.set(task, aside);
    }
  };
  const lastAside = readEntries(outline, take, report);

  stopLookalikes(tasks, vouched);
  separateRepeats(tasks);
  resolveNumbers(tasks);
  for (const task of tasks) if (task.problem && !setAside.has(task)) report(task.line, task.problem);
  stopSections(setAside, report);
  const problems = list();
  const reading: ParsedTasks = { tasks, problems: hasBoxes || problems.length > 0 ? problems : whyNoBoxes(outline) };
  if (lastAside) reading.asideLevel = lastAside.level;
  return reading;
}

/** One problem for a whole section, at its heading. */
function stopSections(setAside: Map<TaskLine, Aside>, report: Report): void {
  let last: Aside | undefined;
  let message = "";
  for (const [task, aside] of setAside) {
    if (aside !== last) {
      message = `${quoted(aside.name)} does not sound like work to do now, so its open boxes are not built. Add #skip to that line if this is right, or #wanted if not.`;
      report(aside.line, message);
    }
    last = aside;
    task.problem = message;
  }
}

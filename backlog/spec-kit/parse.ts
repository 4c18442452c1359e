import { deriveId, renameReferences } from "../ids.ts";
import { parseTaskFile } from "../markdown/parse.ts";
import { idInPlan } from "../plan-id.ts";
import type { ParsedTasks, TaskLine } from "../task.ts";
import { numberOf, orderTasks } from "./order.ts";
import { describePhases } from "./phases.ts";
import { hideProse, showProse } from "./prose.ts";

const BOX = /^[-*+] +\[.\]/gm;
const NUMBERED_BOX = /^[ \t]*[-*+] +\[.\] +[*_]*T\d{3}/gm;
const MARKED_BOX = /^[ \t]*[-*+] +\[.\] +[*_]*T\d{3}\S* +\[(P|US\d+)\]/m;
const PHASE = /^#{1,4} .{0,12}\bPhase\b/im;
const FOLDER_IN_PATH = /^(?:.*\/)?specs\/.+(?=\/)/;
const FOLDER_IN_TEXT = /\bspecs\/[^/\s[\]`]+(?=\/)/;

const UNNUMBERED =
  "The boxes here have no numbers such as T012, so they are taken for a checklist and not built. Number them, or add #skip to their heading.";

const NOT_RUN =
  'In a spec-kit list, a "check:" or "run:" line is given to the builder as text, and is not run. Make it a gate if it must pass.';

/** spec-kit's list is known by its content, since it may be stored under any name. */
export function isSpecKit(text: string, path: string): boolean {
  const numbered = text.match(NUMBERED_BOX)?.length ?? 0;
  if (numbered === 0) return false;
  if (FOLDER_IN_PATH.test(path) || MARKED_BOX.test(text)) return true;
  // An ordinary backlog may have phases too, and a few numbered lines.
  return PHASE.test(text) && 2 * numbered > (text.match(BOX)?.length ?? 0);
}

/** Reads spec-kit's tasks.md: Markdown in which the order counts, and no text is a command. */
export function parseSpecKit(text: string, path: string): ParsedTasks {
  const parsed = parseTaskFile(hideProse(text));
  const { tasks, problems } = parsed;
  const folder = (FOLDER_IN_PATH.exec(path) ?? FOLDER_IN_TEXT.exec(text.slice(0, tasks[0]?.boxAt)))?.[0];
  const hasOwnId = new Set(tasks.filter(({ id, title }) => id !== deriveId(title)));
  for (const problem of problems) problem.message = showProse(problem.message);
  for (const task of tasks) {
    task.title = showProse(task.title);
    task.details = showProse(task.details);
    task.sectionText &&= showProse(task.sectionText);
    task.problem &&= showProse(task.problem);
  }
  const planned = setChecklistsAside(parsed, hasOwnId);
  for (const { done, details, line } of tasks)
    if (!done && /^(check|run): /m.test(details.split("```")[0] ?? "")) problems.push({ line, message: NOT_RUN });
  problems.sort((a, b) => a.line - b.line);
  renameTasks(tasks, hasOwnId, folder?.split("/").at(-1));
  orderTasks(planned, text);
  describePhases(planned, text, folder);
  return parsed;
}

/** Flags the boxes that are no part of the plan, and returns those that are. */
function setChecklistsAside({ tasks, problems }: ParsedTasks, hasOwnId: Set<TaskLine>): TaskLine[] {
  const reported = new Set(problems.map(({ line }) => line));
  const numberedSections = new Set(tasks.filter(numberOf).map(({ section }) => section));
  const checklists = new Set<string>();
  const planned: TaskLine[] = [];
  for (const task of tasks) {
    // A problem that is reported at a heading is that of a section which is not work, and holds nothing up.
    if (task.problem && !reported.has(task.line)) continue;
    if (numberedSections.has(task.section)) planned.push(task);
    else if (!task.done && !task.problem && !hasOwnId.has(task)) {
      task.problem = UNNUMBERED;
      if (!checklists.has(task.section)) problems.push({ line: task.line, message: UNNUMBERED });
      checklists.add(task.section);
    }
  }
  return planned;
}

/** Many features start with the very same line, so an id names the feature where that is known. */
function renameTasks(tasks: TaskLine[], hasOwnId: Set<TaskLine>, feature: string | undefined): void {
  const renamed = new Map<string, string>();
  const taken = new Set([...hasOwnId].map(({ id }) => id));
  for (const task of tasks) {
    if (hasOwnId.has(task)) continue;
    const derived = deriveId(task.title);
    const choices = feature ? [idInPlan(numberOf(task) ?? derived, feature), idInPlan(derived, feature)] : [derived];
    const id = choices.find((choice) => !taken.has(choice)) ?? task.id;
    renamed.set(task.id, id);
    taken.add(id);
    task.id = id;
  }
  renameReferences(tasks, renamed);
}

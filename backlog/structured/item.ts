import { toOneLine } from "../../common/format.ts";
import { hashContent } from "../content-hash.ts";
import { TASK_BYTES_MAX } from "../markdown/entries.ts";
import { idInPlan } from "../plan-id.ts";
import type { ParsedTasks, Problem, TaskLine } from "../task.ts";

/** A task in a format with fields, as that format has it. All of its text is prose: none is read as a tag or a command. */
export interface Item extends Pick<TaskLine, "line" | "fileInFolder" | "title" | "section" | "priority"> {
  /** The tool's own id, such as `US-001` or `4.2`. */
  number: string;
  /** What tells its plan from others that use the same numbers. */
  plan: string;
  details: string[];
  /** The numbers of the items that it waits for. */
  dependencies: string[];
  /** `left-out` is not work, by the owner's choice, and so is no problem. */
  state: "open" | "done" | "left-out";
  /** The state in the tool's own word. */
  status: string;
  problem?: string;
  /** Its subtasks do the work, so there may be nothing left for it to change. */
  hasSubtasks?: boolean;
  /** What marks it as done, in its own file. */
  completion: Edit;
}

export interface Edit {
  offset: number;
  length: number;
  content: string;
}

export const applyEdit = (text: string, { offset, length, content }: Edit): string =>
  text.slice(0, offset) + content + text.slice(offset + length);

export const idOf = ({ number, plan }: Pick<Item, "number" | "plan">): string => idInPlan(number, plan);

/** A titled part of an item's details. Empty if there is nothing to say. */
export const labelled = (label: string, text: string): string => (text.trim() ? `${label}:\n${text.trim()}` : "");

export const describeNotBuilt = (status: string, open: string): string =>
  `Its status is "${status}", so it is not built. Set it to "${open}" to have it built.`;

/** Turns the items of one plan into tasks, in the same order. */
export function toTasks(items: Item[], otherProblems: Problem[] = []): ParsedTasks {
  const byNumber = new Map(items.toReversed().map((item) => [item.number, item]));
  const uses = new Map<string, number>();
  const tasks: TaskLine[] = [];
  const problems = [...otherProblems];
  for (const item of items) {
    if (item.state === "left-out") continue;
    const task = toTask(item, byNumber);
    const use = (uses.get(task.id) ?? 0) + 1;
    uses.set(task.id, use);
    // No other id has a `+`, so this one cannot collide.
    if (use > 1) task.id += `+${use}`;
    const repeat = use > 1 ? `Another task has the id ${item.number} too. Renumber one.` : undefined;
    const problem = task.done ? undefined : (item.problem ?? repeat ?? findProblem(item, task, byNumber));
    if (problem) {
      task.problem = problem;
      problems.push({ line: task.line, fileInFolder: task.fileInFolder, message: problem });
    }
    tasks.push(task);
  }
  return { tasks, problems };
}

function toTask(item: Item, byNumber: Map<string, Item>): TaskLine {
  const title = toOneLine(item.title);
  const details = item.details
    .filter((part) => part.trim() !== "")
    .join("\n\n")
    .replace(/[^\P{Cc}\n\t]/gu, "");
  const content = { title, details, scope: [], checks: [], artifacts: [], verify: item.hasSubtasks ?? false };
  const awaited = item.dependencies.flatMap((number) => byNumber.get(number) ?? []);
  return {
    id: idOf(item),
    ...content,
    section: toOneLine(item.section),
    tier: "T2",
    priority: item.priority,
    after: [...new Set(awaited.filter(({ state }) => state !== "left-out").map(idOf))],
    proposed: false,
    repeatable: false,
    contentHash: hashContent(content),
    line: item.line,
    fileInFolder: item.fileInFolder,
    done: item.state === "done",
    boxAt: item.completion.offset,
  };
}

function findProblem(item: Item, { title, details }: TaskLine, byNumber: Map<string, Item>): string | undefined {
  if (item.number === "") return 'This task has no "id". Give it one.';
  if (title === "") return 'This task has no "title". Say what is wanted.';
  if (Buffer.byteLength(title + details) > TASK_BYTES_MAX)
    return "This task is past the limit of 64 kB. Move the long text to a file, and name it here.";
  for (const number of item.dependencies) {
    const needed = byNumber.get(number);
    if (!needed) return `This depends on ${number}, which is not among the tasks. Remove that dependency.`;
    if (needed.state === "left-out")
      return `This depends on ${number}, whose status is "${needed.status}". Reopen that task, or remove the dependency.`;
  }
  return undefined;
}

import type { BranchCopy, TaskFileFormat } from "./source.ts";
import { meaningOf, type ParsedTasks, type TaskLine } from "./task.ts";

/** A three-way merge by task: the checkout's lines, with what was added, changed, ticked or removed on the branch. */
export function mergeWithBranch(text: string, branch: BranchCopy, format: Pick<TaskFileFormat, "parse">): ParsedTasks {
  if (branch.head === branch.base) return format.parse(text);
  const head = format.parse(branch.head);
  if (text === branch.base) return head;
  const own = format.parse(text);
  const atBase = byId(format.parse(branch.base));
  const atHead = byId(head);
  const inCheckout = byId(own);
  const kept = own.tasks.flatMap((task) => {
    const before = atBase.get(task.id);
    const theirs = atHead.get(task.id);
    if (!before) return [task];
    if (!theirs) return [];
    if (meaningOf(task) === meaningOf(before)) return [{ ...theirs, line: task.line }];
    return [{ ...task, done: task.done || (theirs.done && !before.done) }];
  });
  const added = head.tasks.filter(({ id }) => !atBase.has(id) && !inCheckout.has(id));
  return { tasks: [...kept, ...added], problems: own.problems };
}

const byId = ({ tasks }: ParsedTasks): Map<string, TaskLine> => new Map(tasks.map((task) => [task.id, task]));

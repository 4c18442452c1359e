import type { BranchCopy } from "../../daemon/tasks/branch-copies.ts";
import type { ParsedTasks, TaskLine } from "../task.ts";
import { parseTaskFile } from "./parse.ts";

/** The checkout's lines, with whatever was added, changed, ticked or removed on the branch since they parted. */
export function mergedLines(text: string, branch: BranchCopy): ParsedTasks {
  const own = parseTaskFile(text);
  if (branch.head === branch.base) return own;
  const byId = ({ tasks }: ParsedTasks) => new Map(tasks.map((task) => [task.id, task]));
  const head = parseTaskFile(branch.head);
  if (text === branch.base) return head;
  const [atBase, atHead, here] = [byId(parseTaskFile(branch.base)), byId(head), byId(own)];
  const kept = own.tasks.flatMap((task) => {
    const [before, theirs] = [atBase.get(task.id), atHead.get(task.id)];
    if (!before) return [task];
    if (!theirs) return [];
    if (meaningOf(task) === meaningOf(before)) return [{ ...theirs, line: task.line }];
    return [{ ...task, done: task.done || (theirs.done && !before.done) }];
  });
  const added = head.tasks.filter(({ id }) => !atBase.has(id) && !here.has(id));
  return { tasks: [...kept, ...added], problems: own.problems };
}

/** All that a line says, wherever it stands. */
export const meaningOf = ({ contentHash, tier, priority, after, proposed, done }: TaskLine): string =>
  [contentHash, tier, priority, after, proposed, done].join("|");

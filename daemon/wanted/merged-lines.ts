import { parseQueue } from "../../backlog/parse.ts";
import type { Reading, TaskLine } from "../../backlog/task.ts";
import type { BranchCopy } from "./branch-copies.ts";

/** The checkout's lines, with whatever was added, changed, ticked or removed on the branch since they parted. */
export function mergedLines(text: string, branch: BranchCopy): Reading {
  const own = parseQueue(text);
  if (branch.head === branch.base) return own;
  const byId = ({ tasks }: Reading) => new Map(tasks.map((task) => [task.id, task]));
  const head = parseQueue(branch.head);
  if (text === branch.base) return head;
  const [atBase, atHead, here] = [byId(parseQueue(branch.base)), byId(head), byId(own)];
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
export const meaningOf = ({ wording, tier, priority, after, proposed, done }: TaskLine): string =>
  [wording, tier, priority, after, proposed, done].join("|");

import { hasOwnId } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { quoted } from "./excerpt.ts";

/** Makes ids unique. The first line keeps the id, ticked or not, so that ticking never moves an id to another line. */
export function makeIdsUnique(tasks: TaskLine[]): void {
  const firstById = new Map<string, TaskLine>();
  const groups = new Map<TaskLine, { count: number; what: string; message?: string }>();
  for (const task of tasks) {
    // Ids name files, and some file systems ignore case.
    const key = task.id.toLowerCase();
    const first = firstById.get(key);
    if (!first) {
      firstById.set(key, task);
      continue;
    }
    const group = groups.get(first) ?? {
      count: 1,
      what: hasOwnId(first) ? `id ${quoted(first.id)}` : "title",
    };
    groups.set(first, group);
    if (!task.done) task.problem ??= group.message ??= describeDuplicate(group.what, first);
    else if (!first.done) first.problem ??= describeDuplicate(group.what, task);
    // No written or derived id has a `+`, so this one cannot collide.
    task.id = `${task.id}+${++group.count}`;
  }
}

const describeDuplicate = (what: string, other: TaskLine): string =>
  `This repeats the ${what} of line ${other.line}${other.done ? ", which is done" : ""}. Delete it, or give it an id: of its own.`;

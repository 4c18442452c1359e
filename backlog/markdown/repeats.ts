import { derivedId } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { quoted } from "./spelling.ts";

/** Makes ids unique. The first line keeps the id, ticked or not, so that no tick hands it to another line. */
export function separateRepeats(tasks: TaskLine[]): void {
  const firsts = new Map<string, TaskLine>();
  const groups = new Map<TaskLine, { count: number; what: string; message?: string }>();
  for (const task of tasks) {
    // Ids name files, and some file systems ignore case.
    const key = task.id.toLowerCase();
    const first = firsts.get(key);
    if (!first) {
      firsts.set(key, task);
      continue;
    }
    const group = groups.get(first) ?? {
      count: 1,
      what: first.id === derivedId(first.title) ? "title" : `id ${quoted(first.id)}`,
    };
    groups.set(first, group);
    if (!task.done) task.problem ??= group.message ??= repeating(group.what, first);
    else if (!first.done) first.problem ??= repeating(group.what, task);
    // No written or derived id has a `+`, so this one is free.
    task.id = `${task.id}+${++group.count}`;
  }
}

const repeating = (what: string, other: TaskLine): string =>
  `This repeats the ${what} of line ${other.line}${other.done ? ", which is done" : ""}. Delete it, or give it an id: of its own.`;

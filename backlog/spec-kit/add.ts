import assert from "node:assert";
import { notAddedError } from "../markdown/add.ts";
import { append } from "../markdown/append.ts";
import { nextNumber, readNewTask } from "../structured/new-task.ts";
import type { ParsedTasks, TaskLine } from "../task.ts";
import { numberOf } from "./order.ts";

/** Adds the owner's text at the end, under the next number. */
export function appendNumbered(
  file: string,
  words: string,
  isTaken: (id: string) => boolean,
  parse: (text: string) => ParsedTasks,
): TaskLine {
  const compose = (tasks: TaskLine[], text: string) => {
    const unnumbered = tasks.map((task) => ({ ...task, title: task.title.replace(/^\S+ /, "") }));
    const { title, description } = readNewTask(words, unnumbered);
    const linesFor = (number: string): string =>
      `- [ ] ${number} ${title}\n${description.replace(/^(?=.)/gm, "  ")}`.trimEnd();
    const idFor = (number: string): string => {
      const task = parse(`${text}\n${linesFor(number)}\n`).tasks.at(-1);
      if (!task || task.boxAt < text.length)
        throw notAddedError("It would not be read as a task at the end of this file.");
      // An id that the owner gave stays the same under every number.
      if (isTaken(task.id) && !task.id.startsWith(number.toLowerCase()))
        throw notAddedError(`The id "${task.id}" is already in use. Choose another.`);
      return task.id;
    };
    const number = nextNumber(
      tasks.flatMap((task) => numberOf(task) ?? []),
      "T000",
      (number) => isTaken(idFor(number)),
    );
    return { id: idFor(number), lines: linesFor(number) };
  };
  const task = append(file, compose, parse);
  assert(task);
  return task;
}

import assert from "node:assert";
import { UserError } from "../../common/errors.ts";
import { deriveId, findFreeId } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { append } from "./append.ts";
import { parseCheckbox } from "./checkbox.ts";
import { indentOf } from "./lines.ts";
import { parseTaskFile } from "./parse.ts";

/** Adds the owner's text as one task, with an `id:` that is neither in the file nor `taken`. */
export function appendTask(
  file: string,
  text: string,
  taken: (id: string) => boolean,
  parse = parseTaskFile,
): TaskLine {
  const [title, ...details] = splitTaskText(text);
  const withDetails = (first: string): string => [`- [ ] ${first}`, ...details].join("\n");
  const draft = parseDraft(withDetails(title));
  const hasOwnId = draft.id !== deriveId(draft.title);
  if (hasOwnId && taken(draft.id)) throw notAddedError(`The id "${draft.id}" is already in use. Choose another.`);

  const compose = (tasks: TaskLine[]) => {
    if (hasOwnId) return { id: draft.id, lines: withDetails(title) };
    const duplicate = tasks.find(({ contentHash, done }) => contentHash === draft.contentHash && !done);
    if (duplicate)
      throw notAddedError(
        `Line ${duplicate.line} asks for the same. To have it done twice, give this one an id: of its own.`,
      );
    const inFile = new Set(tasks.map(({ id }) => id.toLowerCase()));
    const id = findFreeId(draft.title, (id) => inFile.has(id) || taken(id));
    // A command takes the rest of its line, so in a title with a command the id must go before it.
    const candidates = [`${title} id:${id}`, title.replace(/(?<=\s)(?=(run|check):)/, `id:${id} `)].map(withDetails);
    const lines = candidates.find((lines) => {
      const [read] = parseTaskFile(lines).tasks;
      return read?.id === id && read.contentHash === draft.contentHash;
    });
    return { id, lines: lines ?? withDetails(`id:${id} ${title}`) };
  };
  const task = append(file, compose, parse);
  assert(task);
  return task;
}

/** Returns the first line without its bullet and checkbox, followed by the other lines, indented. */
export function splitTaskText(text: string): [string, ...string[]] {
  const [first = "", ...others] = Buffer.from(text)
    .toString()
    .trim()
    .split(/\r\n?|\n/);
  const box = parseCheckbox(first);
  if (box && box.mark.trim() !== "")
    throw notAddedError(`Its box is "[${box.mark}]". Leave the box open, or leave it out.`);
  if (box && others.some((line) => indentOf(line) === 0 && parseCheckbox(line))) {
    throw notAddedError("The text holds several tasks. Add them one at a time, or indent the later ones as its steps.");
  }
  const indent = others.every((line) => line.trim() === "" || indentOf(line) >= 2) ? "" : "  ";
  const title = box?.rest ?? first.replace(/^[-*+]\s+/, "");
  return [title.trim(), ...others.map((line) => (indent + line).trimEnd())];
}

function parseDraft(lines: string): TaskLine {
  const { tasks, problems } = parseTaskFile(lines);
  const [task] = tasks;
  if (problems.length > 0) throw notAddedError(problems.map(({ message }) => message).join(" "));
  if (!task)
    throw notAddedError('It would not be read as a task. If it has "#skip", remove that or put it in backticks.');
  return task;
}

export const notAddedError = (why: string): UserError => new UserError(`The task was not added. ${why}`);

import assert from "node:assert";
import { UserError } from "../../common/errors.ts";
import { derivedId, freeId } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { append } from "./append.ts";
import { boxOf } from "./boxes.ts";
import { indentOf } from "./lines.ts";
import { parseTaskFile } from "./parse.ts";

/** Adds the owner's text as one task, with an `id:` that is neither in the file nor `taken`. */
export function appendTask(file: string, text: string, taken: (id: string) => boolean): TaskLine {
  const [title, ...details] = linesOf(text);
  const written = (first: string): string => [`- [ ] ${first}`, ...details].join("\n");
  const draft = readAlone(written(title));
  const named = draft.id !== derivedId(draft.title);
  if (named && taken(draft.id)) throw refusal(`The id "${draft.id}" is already in use. Choose another.`);

  const task = append(file, (tasks) => {
    if (named) return { id: draft.id, lines: written(title) };
    const twin = tasks.find(({ contentHash, done }) => contentHash === draft.contentHash && !done);
    if (twin)
      throw refusal(`Line ${twin.line} asks for the same. To have it done twice, give this one an id: of its own.`);
    const inFile = new Set(tasks.map(({ id }) => id.toLowerCase()));
    const id = freeId(draft.title, (id) => inFile.has(id) || taken(id));
    // A command takes the rest of its line, so the id must then go before it.
    const placings = [`${title} id:${id}`, title.replace(/(?<=\s)(?=(run|check):)/, `id:${id} `)].map(written);
    const lines = placings.find((lines) => {
      const [read] = parseTaskFile(lines).tasks;
      return read?.id === id && read.contentHash === draft.contentHash;
    });
    return { id, lines: lines ?? written(`id:${id} ${title}`) };
  });
  assert(task);
  return task;
}

/** The first line without its bullet and box, then the others indented under it. */
function linesOf(text: string): [string, ...string[]] {
  const [first = "", ...others] = Buffer.from(text)
    .toString()
    .trim()
    .split(/\r\n?|\n/);
  const box = boxOf(first);
  if (box && box.mark.trim() !== "") throw refusal(`Its box is "[${box.mark}]". Leave the box open, or leave it out.`);
  if (box && others.some((line) => indentOf(line) === 0 && boxOf(line))) {
    throw refusal("The text holds several tasks. Add them one at a time, or indent the later ones as its steps.");
  }
  const indent = others.every((line) => line.trim() === "" || indentOf(line) >= 2) ? "" : "  ";
  const title = box?.rest ?? first.replace(/^[-*+]\s+/, "");
  return [title.trim(), ...others.map((line) => (indent + line).trimEnd())];
}

function readAlone(lines: string): TaskLine {
  const { tasks, problems } = parseTaskFile(lines);
  const [task] = tasks;
  if (problems.length > 0) throw refusal(problems.map(({ message }) => message).join(" "));
  if (!task) throw refusal('It would not be read as a task. If it has "#skip", remove that or put it in backticks.');
  return task;
}

const refusal = (why: string): UserError => new UserError(`The task was not added. ${why}`);

import { isMap, isScalar, stringify } from "yaml";
import { base36Hash } from "../ids.ts";
import { describeNotBuilt, type Item } from "../structured/item.ts";
import type { NewTask } from "../structured/new-task.ts";
import type { Problem } from "../task.ts";
import { type Fields, parseYaml, type Settings, stringOf, stringsOf } from "./settings.ts";

export interface FolderItem extends Item {
  parent: string;
  /** Its place on the board. */
  ordinal: number;
}

const FRONT_MATTER = /^(\uFEFF?---[ \t]*\r?\n)(.*?\n)---[ \t]*(?:\r?\n|$)/s;
const SECTION_MARKER = /^<!-- [A-Z_:]+:(BEGIN|END) -->\r?\n?/gm;

/** Reads one task's file. */
export function readTask(fileInFolder: string, text: string, settings: Settings): FolderItem | Problem {
  const unread = (why: string): Problem => ({ fileInFolder, line: 1, message: `This file is not read: ${why}.` });
  const [whole, opening = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (!whole) return unread("it must start with front matter between two lines of ---");
  const document = parseYaml(yaml);
  // Backlog.md accepts `assignee: @name`, which YAML does not.
  const error = document.errors.find(({ code }) => code !== "BAD_SCALAR_START");
  if (error) return unread(`its front matter is not valid YAML (${error.message.split(/ at line |\n/)[0]})`);
  const statusNode = isMap(document.contents) ? document.get("status", true) : undefined;
  if (!isScalar(statusNode) || !statusNode.range || !stringOf(statusNode.value))
    return unread('its front matter has no "status"');
  const fields: Fields = document.toJS();
  const status = stringOf(statusNode.value);
  const is = (name: string): boolean => name.toLowerCase() === status.toLowerCase();
  const isDone = is(settings.done) || is("Done") || /^completed\//i.test(fileInFolder);
  const rank = settings.priorities.indexOf(stringOf(fields.priority).toLowerCase());
  const references = [...stringsOf(fields.references), ...stringsOf(fields.documentation)];
  const [start, end] = statusNode.range;
  return {
    number: numberOf(stringOf(fields.id), settings),
    plan: planOf(stringOf(fields.created_date)),
    title: stringOf(fields.title),
    details: [text.slice(whole.length).replace(SECTION_MARKER, "").trim(), ...references.map((one) => `See: ${one}`)],
    section: "",
    // A task with no priority ranks last in Backlog.md.
    priority: Math.min(9, 4 + (rank < 0 ? settings.priorities.length : rank)),
    dependencies: stringsOf(fields.dependencies).map((id) => numberOf(id, settings)),
    parent: numberOf(stringOf(fields.parent_task_id), settings),
    ordinal: Number(stringOf(fields.ordinal) || Infinity),
    state: isDone ? "done" : settings.closed.some(is) ? "left-out" : "open",
    status,
    problem: is(settings.open) || is("To Do") ? undefined : describeNotBuilt(status, settings.open),
    fileInFolder,
    line: 1,
    completion: { offset: opening.length + start, length: end - start, content: stringify(settings.done).trim() },
  };
}

/** `TASK-007`, `task-7` and `7` name the same task. */
export const numberOf = (id: string, { prefix }: Settings): string =>
  (/^\d/.test(id) ? `${prefix}-${id}` : id).toLowerCase().replace(/\b0+(?=\d)/g, "");

/** Backlog.md gives an archived task's number to the next new one. The time of creation tells the two apart. */
export const planOf = (created: string): string => created && base36Hash(created.replace(/\D/g, "")).slice(0, 4);

/** A new task's file, as `backlog task create` would write it. */
export function printTask(id: string, { title, description }: NewTask, status: string, created: string): string {
  const fields = {
    id: id.toUpperCase(),
    title,
    status,
    assignee: [],
    created_date: created,
    labels: [],
    dependencies: [],
  };
  // Backlog.md reads YAML 1.1, in which a bare date or "no" is not a string.
  const frontMatter = stringify(fields, { version: "1.1", lineWidth: 0, singleQuote: true });
  const body = `\n## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n${description}\n<!-- SECTION:DESCRIPTION:END -->\n`;
  return `---\n${frontMatter}---\n${description && body}`;
}

import assert from "node:assert";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unpackFolder } from "../folder-text.ts";
import { idOf } from "../structured/item.ts";
import { nextNumber, readNewTask } from "../structured/new-task.ts";
import type { TaskLine } from "../task.ts";
import { namesIn, readTaskFile } from "../task-file.ts";
import type { FolderFormat } from "./format.ts";
import { numberOf, planOf, printTask } from "./task.ts";

const NAME_LENGTH_MAX = 50;

/** Writes the owner's text as a new file, under a number that no task in the folder has had. */
export function addTaskFile(
  folder: string,
  format: FolderFormat,
  text: string,
  isTaken: (id: string) => boolean,
): TaskLine {
  const packed = readTaskFile(folder) ?? "";
  const settings = format.settingsOf(unpackFolder(packed));
  const task = readNewTask(text, format.parse(packed).tasks);
  const created = new Date().toISOString().slice(0, 16).replace("T", " ");
  const toId = (number: string): string => idOf({ number: numberOf(number, settings), plan: planOf(created) });
  const used = ["tasks", "completed", "archive/tasks"]
    .flatMap((inner) => namesIn(join(folder, inner)))
    .map((file) => file.toLowerCase())
    .filter((file) => file.startsWith(`${settings.prefix.toLowerCase()}-`));
  const zero = `${settings.prefix.toLowerCase()}-${"0".repeat(settings.digits)}`;
  const number = nextNumber(used, zero, (number) => isTaken(toId(number)));
  const words = (task.title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["Task"]).join("-");
  const file = join(folder, "tasks", `${number} - ${[...words].slice(0, NAME_LENGTH_MAX).join("")}.md`);
  mkdirSync(join(folder, "tasks"), { recursive: true });
  writeFileSync(file, printTask(number, task, settings.open, created), { flag: "wx" });
  const added = format.parse(readTaskFile(folder) ?? "").tasks.find(({ id }) => id === toId(number));
  assert(added);
  return added;
}

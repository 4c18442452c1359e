import { join } from "node:path";
import { JsonDocument, textField } from "../json/document.ts";
import { readTaskFile } from "../task-file.ts";

/** `.taskmaster/state.json`, for `.taskmaster/tasks/tasks.json`. */
export const stateFileOf = (tasksFile: string): string => join(tasksFile, "..", "..", "state.json");

/** The tag that `task-master use-tag` chose, if any. */
export function currentTag(tasksFile: string): string | undefined {
  const file = stateFileOf(tasksFile);
  const text = readTaskFile(file);
  return (text && textField(new JsonDocument(text, file).root, "currentTag")) || undefined;
}

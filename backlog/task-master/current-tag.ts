import { basename, join } from "node:path";
import { JsonDocument, textField } from "../json/document.ts";
import { readTaskFile } from "../task-file.ts";

/** Where task-master keeps its state. Early releases kept the tasks outside `.taskmaster`. */
export function stateFileOf(checkout: string, tasksFile: string): string {
  const home = join(tasksFile, "..", "..");
  return join(basename(home) === ".taskmaster" ? home : join(checkout, ".taskmaster"), "state.json");
}

/** The tag that `task-master use-tag` chose, if any. */
export function currentTag(stateFile: string): string | undefined {
  const text = readTaskFile(stateFile);
  return (text && textField(new JsonDocument(text, stateFile).root, "currentTag")) || undefined;
}

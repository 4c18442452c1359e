import { resolve } from "node:path";
import { mergeWithBranch } from "./branch-merge.ts";
import type { TaskFileFormat, TaskSource } from "./source.ts";
import { fileVersion, readTaskFile } from "./task-file.ts";

const REMOVED =
  "The branch has removed or renamed this file, so its lines are not built. Pull, and set `backlog` in nightmill.yaml to the new name.";

/** The half of a task source that only reads. It is the same for every format that keeps its tasks in one file. */
export function readsFromFile(
  checkout: string,
  name: string,
  format: TaskFileFormat,
): Pick<TaskSource, "name" | "format" | "read" | "version" | "watch"> {
  const file = resolve(checkout, name);
  return {
    name,
    format,
    async read(readBranchCopy) {
      const branch = await readBranchCopy(name);
      const text = readTaskFile(file);
      const parsed = branch ? mergeWithBranch(text ?? "", branch, format) : format.parse(text ?? "");
      if (branch?.isRemoved) parsed.problems.push({ line: 1, message: REMOVED });
      return { ...parsed, file: name, tracked: branch !== undefined, text: text ?? branch?.head };
    },
    version: () => fileVersion(file),
    watch: async (onChange) => (await import("./watch.ts")).watchFiles([file], onChange),
  };
}

import { resolve } from "node:path";
import { mergeWithBranch } from "./branch-merge.ts";
import type { TaskFileFormat, TaskSource } from "./source.ts";
import { fileVersion, readTaskFile } from "./task-file.ts";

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
      return { ...parsed, file: name, tracked: branch !== undefined, text: text ?? branch?.head };
    },
    version: () => fileVersion(file),
    watch: async (onChange) => (await import("./watch.ts")).watchFiles([file], onChange),
  };
}

import { statSync } from "node:fs";
import { join } from "node:path";
import type { TaskSource } from "../source.ts";
import { mergeWithBranch } from "./branch-merge.ts";
import { MarkdownFormat } from "./format.ts";
import { parseTaskFile } from "./parse.ts";
import { appendProposal } from "./proposal.ts";
import { readTaskFile } from "./task-file.ts";
import { tickInPlace } from "./tick.ts";

export interface MarkdownSourceOptions {
  checkout: string;
  /** The file's path in the checkout. */
  name: string;
  /** Called before a line is added, since the file may have to be created. */
  prepareFile(): Promise<unknown>;
}

/** A Markdown file with a checkbox for each task. */
export function markdownSource({ checkout, name, prepareFile }: MarkdownSourceOptions): TaskSource {
  const file = join(checkout, name);
  return {
    name,
    format: new MarkdownFormat(),
    async read(readBranchCopy) {
      const branch = await readBranchCopy(name);
      const text = readTaskFile(file);
      const parsed = branch ? mergeWithBranch(text ?? "", branch) : parseTaskFile(text ?? "");
      return { ...parsed, file: name, tracked: branch !== undefined, text: text ?? branch?.head };
    },
    version() {
      const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
      return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
    },
    watch: async (onChange) => (await import("../watch.ts")).watchFiles([file], onChange),
    complete: async (ids) => tickInPlace(file, ids),
    async propose(proposal) {
      await prepareFile();
      return appendProposal(file, proposal);
    },
  };
}

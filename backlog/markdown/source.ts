import { join } from "node:path";
import { readsFromFile } from "../file-source.ts";
import type { TaskSource } from "../source.ts";
import { MarkdownFormat } from "./format.ts";
import { appendProposal } from "./proposal.ts";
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
    ...readsFromFile(checkout, name, new MarkdownFormat()),
    complete: async (ids) => tickInPlace(file, ids),
    async propose(proposal) {
      await prepareFile();
      return appendProposal(file, proposal);
    },
    async addPlan(plan) {
      await prepareFile();
      return (await import("./write-plan.ts")).writePlan(file, plan);
    },
  };
}

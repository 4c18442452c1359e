import { resolve } from "node:path";
import { readsFromFile } from "../file-source.ts";
import type { SourceOptions, TaskSource } from "../source.ts";
import { appendNumbered } from "../spec-kit/add.ts";
import { isSpecKit } from "../spec-kit/parse.ts";
import { refuseProposals } from "../structured/new-task.ts";
import { readTaskFile } from "../task-file.ts";
import { appendTask } from "./add.ts";
import { backlogDialect } from "./dialect.ts";
import { MarkdownFormat } from "./format.ts";
import { appendProposal } from "./proposal.ts";
import { tickInPlace } from "./tick.ts";

/** A Markdown file with a checkbox for each task. */
export function markdownSource({ checkout, name, prepareFile }: SourceOptions): TaskSource {
  const file = resolve(checkout, name);
  const dialect = backlogDialect(name);
  /** Throws if the file is not Markdown. */
  const takesProposals = async (): Promise<boolean> => {
    await prepareFile();
    const text = readTaskFile(file) ?? "";
    dialect.parse(text);
    return !isSpecKit(text, name);
  };
  return {
    ...readsFromFile(checkout, name, new MarkdownFormat(dialect)),
    complete: async (ids) => tickInPlace(file, ids, dialect),
    async add(text, isTaken) {
      await prepareFile();
      const add = isSpecKit(readTaskFile(file) ?? "", name) ? appendNumbered : appendTask;
      return add(file, text, isTaken, dialect.parse);
    },
    async propose(proposal) {
      return (await takesProposals()) ? appendProposal(file, proposal) : refuseProposals(name)(proposal);
    },
    async addPlan(plan) {
      return (await takesProposals()) && (await import("./write-plan.ts")).writePlan(file, plan);
    },
  };
}

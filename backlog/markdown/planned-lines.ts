// Turns a planner's tasks into Markdown, and makes sure that they are read back as they were meant.
import { isDeepStrictEqual } from "node:util";
import type { PlannedTask, TaskLine } from "../task.ts";
import { parseTaskFile } from "./parse.ts";
import { escapeTitle, toSafeLine } from "./proposal.ts";

/** The lines of one task, with no indent. A model's words hold no tag or command there. */
export function formatPlannedTask(task: PlannedTask): string[] {
  const { id, tier, after, scope, proposed } = task;
  const tags = [
    `id:${id}`,
    tier !== "T2" && `tier:${tier}`,
    after.length > 0 && `after:${after}`,
    scope.length > 0 && `scope:${scope.map(quoteGlob)}`,
    proposed && "#proposed",
  ];
  // The parser reads no tags or commands from a block quote.
  const details = task.details
    .split(/\r\n?|\n/)
    .map((line) =>
      toSafeLine(line)
        .replace(/\[ ?\]/g, "()")
        .replace(/#(?=T\d)/gi, ""),
    )
    .filter(Boolean);
  return [
    `- [ ] ${[escapeTitle(toSafeLine(task.title)), ...tags].filter(Boolean).join(" ")}`,
    ...details.map((line) => `  > ${line}`),
    ...task.checks.map((check) => `  check: ${check}`),
  ];
}

const quoteGlob = (glob: string): string => (/\s/.test(glob) ? glob.replace(/^!?/, '$&"').concat('"') : glob);

/** How a line differs from the planned task that it was written for, if it does. */
export function findMisreading(task: PlannedTask, read: TaskLine | undefined): string | undefined {
  if (!read) return "It is not read as a task.";
  if (read.problem) return read.problem;
  const keys = ["id", "tier", "after", "scope", "checks", "proposed"] as const;
  const differs = keys.find((key) => !isDeepStrictEqual(read[key], task[key]));
  if (differs) return `Its ${differs} cannot be written in a task file as given. Make that simpler.`;
  const hasMore = read.run !== undefined || read.verify || read.repeatable || read.plan || read.artifacts.length > 0;
  return hasMore ? "It holds a tag or a script. Give it only words, a scope and checks." : undefined;
}

/** Why a planned task cannot be written as one line of a task file, if it cannot. */
export function findUnwritable(task: PlannedTask): string | undefined {
  const { tasks } = parseTaskFile(formatPlannedTask(task).join("\n"));
  return findMisreading(task, tasks.length === 1 ? tasks[0] : undefined);
}

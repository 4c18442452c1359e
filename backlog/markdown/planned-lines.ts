// Turns a planner's tasks into Markdown, and makes sure that they are read back as they were meant.
import { isDeepStrictEqual } from "node:util";
import type { PlannedTask, TaskLine } from "../task.ts";
import { escapeSyntax, SYNTAX_IN_QUOTE, SYNTAX_IN_TITLE } from "./escapes.ts";
import { parseTaskFile } from "./parse.ts";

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
  const details = task.details.trim() === "" ? [] : task.details.trim().split(/\r\n?|[\n\u2028\u2029]/);
  return [
    `- [ ] ${[formatTitle(task.title), ...tags].filter(Boolean).join(" ")}`,
    ...details.map((line) => `  > ${escapeSyntax(line.replace(UNPRINTABLE, " "), SYNTAX_IN_QUOTE)}`.trimEnd()),
    ...task.checks.map((check) => `  check: ${check}`),
  ];
}

const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu;

/** A title is escaped only if it has to be, since the owner reads and edits it. */
function formatTitle(words: string): string {
  const title = words.replace(UNPRINTABLE, " ").replace(/\s+/g, " ").trim();
  // The tags show whether a quote or a comment that the title leaves open would swallow them.
  const [read] = parseTaskFile(`- [ ] ${title} id:a scope:"a b",\`c\` <!-- -->`).tasks;
  const isPlain =
    read?.title === title && read.id === "a" && read.scope.length === 2 && read.after.length === 0 && !read.problem;
  // What a task's number means depends on the other lines of the file.
  return isPlain && !/^[*_]*T\d|#T\d/.test(title) ? title : escapeSyntax(title, SYNTAX_IN_TITLE);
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

import type { Task } from "../../backlog/task.ts";
import type { Classification } from "../../ledger/events/research.ts";
import { analysisPath } from "./files.ts";

/** The lines that a result puts in the parking lot. */
export function proposalsFor(question: string, { class: found, requiredN, explanation }: Classification): string[] {
  if (!found)
    return [`Find the cause of a degenerate result from ${analysisPath(question)}. ${explanation.split(". ")[0]}`];
  if (found !== "NULL") return [];
  return [
    `Reopen the research question ${question} at n = ${requiredN}`,
    `Make sure that the data for the research question ${question} is being collected`,
  ];
}

/** The question that a parked line proposes to reopen. Such a line is the owner's to do, not a builder's. */
export const reopenedBy = ({ title, proposed }: Task): string | undefined =>
  proposed ? /^Reopen the research question (\S+) at n = \d+$/.exec(title)?.[1] : undefined;

import type { Task } from "../../backlog/task.ts";
import type { StartedLine } from "../../ledger/events/split.ts";

/** What the ledger keeps of a line whenever work on it starts. */
export const startedLine = ({ title, contentHash, tier, stepOf, lineTitle = "" }: Task): StartedLine => ({
  title,
  wording: contentHash,
  lineTier: tier,
  ...(stepOf && { stepOf: { id: stepOf, title: lineTitle } }),
});

import type { Task } from "../../backlog/task.ts";
import { toOneLine } from "../../common/format.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";

const SUBJECT_COLUMNS = 72;

/** The message of a task's commit. No model writes it, so it cannot make a false claim. */
export function commitMessage(record: TaskRecord, task: Task | undefined, gates: { name: string }[]): string {
  const title = toOneLine(maskSecrets(task?.title ?? record.title));
  const letters = [...title];
  const subject = letters.length > SUBJECT_COLUMNS ? `${letters.slice(0, SUBJECT_COLUMNS - 1).join("")}…` : title;
  const body = [subject === title ? "" : title, maskSecrets(task?.details ?? "")].filter(Boolean).join("\n\n");
  const undone = record.reverts && `This reverts commit ${record.work?.base}.`;
  const reviewer = record.review?.approvedBy;
  const trailers = [
    `Nightmill-Task: ${record.id}`,
    ...(record.reverts ? [`Nightmill-Revert: ${record.reverts}`] : []),
    ...(record.contract?.size.files === 0 ? ["Nightmill-Outcome: verified"] : []),
    ...record.builtBy.map(({ agent, model }) => `Nightmill-Builder: ${model ?? agent}`),
    ...(reviewer ? [`Nightmill-Reviewer: ${reviewer}`] : []),
    `Nightmill-Gates: ${gates.map(({ name }) => name).join(", ")}`,
  ];
  // Indented, a line of the task's own text cannot pass for a trailer or a revert.
  const quoted = body.replaceAll("\0", "").replace(/^(?=Nightmill-|This reverts commit)/gm, "  ");
  return `${[subject, quoted, undone, trailers.join("\n")].filter(Boolean).join("\n\n")}\n`;
}

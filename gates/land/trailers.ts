import type { Task } from "../../backlog/task.ts";
import { inOneLine } from "../../config/words.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { TaskRecord } from "../../ledger/task-record.ts";

export type HistoryEntry =
  | { kind: "landed" | "verified"; task: string; commit: string; title: string }
  | { kind: "reverted"; task: string; commit: string; byHand: boolean };

const SUBJECT_COLUMNS = 72;

/** The message of a task's one commit. No model writes it, so it can leak nothing and claim nothing. */
export function commitMessage(record: TaskRecord, task: Task | undefined, gates: string[]): string {
  const title = inOneLine(task?.title ?? record.title);
  const letters = [...title];
  const subject = letters.length > SUBJECT_COLUMNS ? `${letters.slice(0, SUBJECT_COLUMNS - 1).join("")}…` : title;
  const body = [subject === title ? "" : title, task?.details ?? ""].filter(Boolean).join("\n\n");
  const reviewer = record.review?.approvedBy;
  const trailers = [
    `Nightmill-Task: ${record.id}`,
    ...(record.reverts ? [`Nightmill-Revert: ${record.reverts}`] : []),
    ...(record.size?.files === 0 ? ["Nightmill-Outcome: verified"] : []),
    ...record.builtBy.map(({ agent, model }) => `Nightmill-Builder: ${model ?? agent}`),
    ...(reviewer ? [`Nightmill-Reviewer: ${reviewer}`] : []),
    `Nightmill-Gates: ${gates.join(", ")}`,
  ];
  // Indented, a line of the task's own text cannot pass for a trailer or a revert.
  const quoted = body.replaceAll("\0", "").replace(/^(?=Nightmill-|This reverts commit)/gm, "  ");
  return `${[subject, quoted, trailers.join("\n")].filter(Boolean).join("\n\n")}\n`;
}

/** What the commits after `since` say has landed or was taken back, oldest first. */
export async function readHistory(clone: Clone, since: string | undefined, head: string): Promise<HistoryEntry[]> {
  const range = since && (await clone.objects.info(since)) ? `${since}..${head}` : head;
  const filters = ["--grep=^Nightmill-Task: ", "--grep=^This reverts commit ", "--basic-regexp", "--no-show-signature"];
  const log = await clone.git.text(["log", "--reverse", "--topo-order", "-z", "--format=%H%n%B", ...filters, range]);
  const entries: HistoryEntry[] = [];
  for (const text of log.split("\0").filter(Boolean)) {
    const [commit = "", title = "", ...lines] = text.split("\n");
    const body = lines.join("\n");
    const kind = /^Nightmill-Outcome: verified$/m.test(body) ? "verified" : "landed";
    for (const task of valuesOf("Nightmill-Task:", body)) entries.push({ kind, task, commit, title });
    for (const task of valuesOf("Nightmill-Revert:", body))
      entries.push({ kind: "reverted", task, commit, byHand: false });
    for (const [, reverted = ""] of body.matchAll(/^This reverts commit ([0-9a-f]{7,64})\b/gm)) {
      const tasks = valuesOf("Nightmill-Task:", String((await clone.objects.read(reverted)) ?? ""));
      for (const task of tasks) entries.push({ kind: "reverted", task, commit, byHand: true });
    }
  }
  return entries;
}

const valuesOf = (trailer: string, message: string): string[] =>
  [...message.matchAll(new RegExp(`^${trailer} (\\S+)\\s*$`, "gm"))].map(([, value = ""]) => value);

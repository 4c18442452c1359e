import { formatLocation } from "../../common/format.ts";
import type { TaskStatus } from "../../daemon/plan/task-status.ts";
import { summarizeQuestion } from "../research/describe.ts";
import type { QuestionView } from "../research/questions.ts";
import { awaitsVerdict } from "../research/questions.ts";
import type { LedgerFacts } from "../status/facts.ts";
import type { Status } from "../status/status.ts";

/** An entry under "Needs you": something that waits for the owner. */
export interface ActionItem {
  kind: "alert" | "held" | "approval" | "question" | "verdict" | "proposal" | "problem";
  task: string | null;
  title: string;
  reason: string | null;
  /** What the owner needs in order to decide, on several lines. */
  details?: string;
  /** The command, or the edit, that resolves it. */
  next: string | null;
}

/** Those that block the most work come first. */
export function listActionItems(
  { alerts, tasks, problems }: Status,
  questions: QuestionView[],
  facts: LedgerFacts,
): ActionItem[] {
  const { backlog, records } = facts;
  const ofTask = (kind: ActionItem["kind"], { id, title, reason, details, next }: TaskStatus): ActionItem => ({
    kind,
    task: id,
    title,
    reason,
    details: details ?? undefined,
    next,
  });
  const held = tasks.filter(({ id, state }) => state === "held" && !backlog.byId.get(id)?.problem);
  const proposed = tasks.filter(({ id, state, next }) => state === "waiting" && next === `nightmill approve ${id}`);
  return [
    // An alert with no next step, such as the scheduled hours, ends by itself.
    ...alerts.flatMap(({ reason, next }): ActionItem[] =>
      next ? [{ kind: "alert", task: null, title: reason, reason: null, next }] : [],
    ),
    ...held.map((task) => {
      const state = records.task(task.id)?.state;
      const hold = state?.kind === "held" && state.cause;
      return ofTask(hold === "approval" || hold === "question" ? hold : "held", task);
    }),
    ...questions.filter(awaitsVerdict).map(
      (view): ActionItem => ({
        kind: "verdict",
        task: null,
        title: view.title,
        reason: summarizeQuestion(view),
        next: view.next,
      }),
    ),
    ...problems.map(({ message, ...place }): ActionItem => {
      return { kind: "problem", task: null, title: message, reason: null, next: `Edit ${formatLocation(place)}` };
    }),
    ...proposed.map((task) => ({ ...ofTask("proposal", task), reason: null })),
  ];
}

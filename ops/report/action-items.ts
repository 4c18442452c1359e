import { formatLocation } from "../../common/format.ts";
import type { TaskStatus } from "../../daemon/plan/task-status.ts";
import { allStepsOf, stoppedStepsOf } from "../../daemon/split/stage.ts";
import { summarizeQuestion } from "../research/describe.ts";
import type { QuestionView } from "../research/questions.ts";
import { awaitsVerdict } from "../research/questions.ts";
import type { LedgerFacts } from "../status/facts.ts";
import type { Status } from "../status/status.ts";

/** An entry under "Needs you": something that waits for the owner. */
export interface ActionItem {
  kind: "alert" | "held" | "approval" | "question" | "verdict" | "proposal" | "plan" | "problem";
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
  const isPlan = ({ id }: TaskStatus): boolean => {
    const line = backlog.byId.get(id);
    return line?.steps !== undefined && (!line.proposed || records.task(id)?.proposalApproved === true);
  };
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
    ...tasks.flatMap((task) => (task.state === "waiting" && !task.stepOf ? listStoppedSteps(task, facts) : [])),
    ...proposed.filter(isPlan).map((task) => ({ ...ofTask("plan", task), details: describeSteps(task.id, facts) })),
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
    ...proposed.filter((task) => !isPlan(task)).map((task) => ({ ...ofTask("proposal", task), reason: null })),
  ];
}

const describeSteps = (line: string, { backlog }: LedgerFacts): string =>
  allStepsOf(line, backlog)
    .map(({ id, title }) => `${id}: ${title}`)
    .join("\n");

/** A cancelled or reverted step needs nobody by itself, but its line would wait for ever. */
function listStoppedSteps({ id, title }: TaskStatus, { backlog, records }: LedgerFacts): ActionItem[] {
  const [step] = stoppedStepsOf(id, records, backlog);
  if (!step) return [];
  const reason = `It waits for its step ${step.id}, which is ${records.task(step.id)?.state.kind}`;
  const retry = `${step.done ? "untick it and run" : "run"}: nightmill retry ${id}`;
  return [{ kind: "held", task: id, title, reason, next: `Delete the step from ${step.file}, or ${retry}` }];
}

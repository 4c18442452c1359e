// The owner's answers that reach several tasks at once.
import { plural } from "../../common/format.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Records } from "../../ledger/reader.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";
import type { CommandResult } from "../control/command-result.ts";
import type { Backlog } from "../tasks/sources.ts";
import { allStepsOf } from "./stage.ts";

const cancelledWith = (line: string): string => `You cancelled ${line}`;

export function cancelSteps(line: string, ledger: Records, backlog: Backlog): NewEvent[] {
  return allStepsOf(line, backlog)
    .filter(({ id, done }) => !done && !hasEnded(ledger.task(id)?.state.kind ?? "ready"))
    .map(({ id, title }) => ({ kind: "task.cancelled", task: id, title, reason: cancelledWith(line) }));
}

/** Brings back the steps that were cancelled with their line, and none that the owner cancelled by itself. */
export function retrySteps(line: string, ledger: Records, backlog: Backlog): NewEvent[] {
  return allStepsOf(line, backlog).flatMap(({ id, title }): NewEvent[] => {
    const state = ledger.task(id)?.state;
    const isCancelledWithLine = state?.kind === "cancelled" && state.reason === cancelledWith(line);
    return isCancelledWithLine ? [{ kind: "task.retried", task: id, title }] : [];
  });
}

/** The lines of one `nightmill plan` have ids that start with its name and a dot, and that name approves them all. */
export function approveProposedPlan(name: string, ledger: Records, backlog: Backlog): CommandResult | undefined {
  if (backlog.byId.has(name)) return undefined;
  const [event, ...others] = backlog.ranked
    .filter(({ id, proposed }) => proposed && id.startsWith(`${name}.`))
    .filter(({ id }) => !ledger.task(id)?.proposalApproved && (ledger.task(id)?.state.kind ?? "ready") === "ready")
    .map(({ id, title }): NewEvent => ({ kind: "task.approved", task: id, title }));
  if (!event) return undefined;
  return { event, others, text: `Approved ${plural(others.length + 1, "line")} of ${name}.`, needsDaemon: true };
}

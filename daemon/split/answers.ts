// The owner's answers that reach several tasks at once.
import { Failure } from "../../common/errors.ts";
import { listSome, plural } from "../../common/format.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Records } from "../../ledger/reader.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";
import type { CommandResult } from "../control/command-result.ts";
import type { Backlog } from "../tasks/sources.ts";
import { allStepsOf, stoppedStepsOf } from "./stage.ts";

const cancelledWith = (line: string): string => `You cancelled ${line}`;

export function cancelSteps(line: string, ledger: Records, backlog: Backlog): NewEvent[] {
  return allStepsOf(line, backlog)
    .filter(({ id, done }) => !done && !hasEnded(ledger.task(id)?.state.kind ?? "ready"))
    .map(({ id, title }) => ({ kind: "task.cancelled", task: id, title, reason: cancelledWith(line) }));
}

/**
 * Brings back a line's cancelled and reverted steps. To undo the line's own cancel, it takes only those that were
 * cancelled with it. Throws if the retry would change nothing.
 */
export function retrySteps(line: string, ledger: Records, backlog: Backlog): Pick<CommandResult, "others" | "text"> {
  const stateOf = (id: string) => ledger.task(id)?.state;
  const lineState = stateOf(line)?.kind ?? "ready";
  const stopped = stoppedStepsOf(line, ledger, backlog);
  const retried = stopped.filter(({ id }) => {
    const state = stateOf(id);
    return lineState !== "cancelled" || (state?.kind === "cancelled" && state.reason === cancelledWith(line));
  });
  const ticked = retried.filter(({ done }) => done);
  if (ticked[0])
    throw new Failure(
      `${line} waits for what was reverted: ${listIds(ticked)}. Untick or delete that in ${ticked[0].file}, and retry.`,
    );
  const held = allStepsOf(line, backlog).filter(({ id, done }) => !done && stateOf(id)?.kind === "held");
  const left = [...stopped.filter((step) => !retried.includes(step)), ...held];
  const waits = left[0] ? ` It waits for ${listIds(left)}. See: nightmill show ${left[0].id}` : "";
  if (waits && lineState === "ready" && retried.length === 0)
    throw new Failure(`${line} has nothing to retry.${waits}`);
  return {
    others: retried.map(({ id, title }) => ({ kind: "task.retried", task: id, title })),
    text: `${line} will be tried again${retried.length > 0 ? `, with ${listIds(retried)}` : ""}.${waits}`,
  };
}

const listIds = (steps: { id: string }[]): string => listSome(steps.map(({ id }) => id));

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

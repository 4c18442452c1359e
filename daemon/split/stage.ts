// What splitting does next for a line, and what it makes a line or a step wait for.
import type { BacklogSnapshot, BacklogTask } from "../../backlog/snapshot.ts";
import type { Task } from "../../backlog/task.ts";
import { plural } from "../../common/format.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Records } from "../../ledger/reader.ts";
import { hasLanded, type TaskRecord } from "../../ledger/records/task.ts";
import type { Facts, Wait } from "../plan/world.ts";

/** Only `ask-planner` calls a model. */
export type SplitStage = "ask-planner" | "write-steps" | "complete";

/** A line is split once, and each of its steps once more. */
export const canBeSplit = ({ steps, stepOf, goal, research }: Task): boolean =>
  !steps && !research && stepOf === goal?.id;

/** Nothing for a task that is a builder's or a script's to do. */
export function splitStageOf(task: Task, record: TaskRecord | undefined): SplitStage | undefined {
  const split = record?.split;
  const isReworded = record?.line !== undefined && record.line.contentHash !== task.contentHash;
  if (split?.unwritten && (task.steps || !isReworded)) return "write-steps";
  if (task.steps) {
    // No step was planned for a line's new words, so a builder sees to those.
    if (isReworded || task.needsBuilder || task.run) return undefined;
    const isChecked = split?.completed && (record?.builder || task.steps.every((id) => split.completed?.includes(id)));
    return isChecked ? undefined : "complete";
  }
  return (task.plan || split?.isTooBig) && canBeSplit(task) ? "ask-planner" : undefined;
}

/** The top tier's agents. One that has given no plan at all goes last. */
export function plannersFor(record: TaskRecord | undefined, { tiers }: Config): Agent[] {
  const failures = (agent: Agent): number =>
    record?.split?.refusals?.filter((refusal) => refusal.agent === agent.name && !refusal.output).length ?? 0;
  return tiers.T3.toSorted((a, b) => failures(a) - failures(b));
}

/** One `approve` of the owner's line covers all its steps, and theirs. */
export function awaitsApproval(
  line: Task,
  facts: Pick<Facts, "config" | "records"> & { backlog: BacklogSnapshot },
): boolean {
  const { config, records, backlog } = facts;
  if (config.plan !== "ask" || line.goal || records.task(line.id)?.split?.isApproved) return false;
  return allStepsOf(line.id, backlog).some(({ id, done }) => !done && !hasLanded(records.task(id)));
}

/** The steps under a line, and the steps of those. */
export function allStepsOf(line: string, backlog: BacklogSnapshot): BacklogTask[] {
  return (backlog.byId.get(line)?.steps ?? []).flatMap((id) => {
    const step = backlog.byId.get(id);
    // The id of a step that repeats another line's finds that line.
    return step?.stepOf === line ? [step, ...allStepsOf(id, backlog)] : [];
  });
}

/** The steps that keep a line waiting until the owner brings them back. */
export function stoppedStepsOf(line: string, records: Records, backlog: BacklogSnapshot): BacklogTask[] {
  return allStepsOf(line, backlog).filter(({ id, done }) => {
    const state = records.task(id)?.state.kind;
    return state === "reverted" || (state === "cancelled" && !done);
  });
}

export function splitWait(task: Task, record: TaskRecord | undefined, facts: Facts): Wait | undefined {
  const { id, steps } = task;
  if (record?.split?.isWritten && !steps) {
    const next = `Put them back or tick the line. To start it over: nightmill retry ${id}`;
    return { cause: "no work", reason: "Its steps have gone from the task file", next };
  }
  if (steps && awaitsApproval(task, facts)) {
    const reason = `Its plan of ${plural(steps.length, "step")} waits for your approval`;
    return { cause: "no work", reason, next: `nightmill approve ${id}` };
  }
  return lineWait(task, facts);
}

/** Whatever stops a line stops its steps. */
function lineWait({ stepOf }: Task, facts: Facts): Wait | undefined {
  const line = stepOf === undefined ? undefined : facts.backlog.byId.get(stepOf);
  if (!line) return undefined;
  const record = facts.records.task(line.id);
  const waitFor = (what: string, next = `nightmill show ${line.id}`): Wait => {
    return { cause: "dependencies", reason: `It is a step of ${line.id}, which ${what}`, next };
  };
  if (line.problem) return waitFor("cannot be built as written");
  if (hasLanded(record)) return waitFor("has landed already");
  if (record?.state.kind === "cancelled") return waitFor("is cancelled");
  if ((line.proposed && !record?.proposalApproved) || awaitsApproval(line, facts))
    return waitFor("waits for your approval", `nightmill approve ${line.id}`);
  return lineWait(line, facts);
}

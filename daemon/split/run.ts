import { deriveId } from "../../backlog/ids.ts";
import type { Task } from "../../backlog/task.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import type { StepOf } from "../plan/step.ts";
import { startedLine } from "../tasks/started-line.ts";
import { addPlan, isIdTaken, type PlanFileNeeds } from "./add-plan.ts";
import { askReadOnly, type CallNeeds } from "./call.ts";
import { checkPlan } from "./check-plan.ts";
import { describeLine, SPLIT_LINE, STEPS_MAX } from "./prompts.ts";
import { createScopeJudge } from "./step-scope.ts";

/** One run of a planner in a lane. Its answer is recorded with its cost, so that no kill can separate the two. */
export async function split(
  needs: CallNeeds & PlanFileNeeds,
  { task, head, lane, agent }: StepOf<"split">,
  record: TaskRecord,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, paths, config } = needs;
  const { id } = task;
  const attempt = (record.split?.refusals?.length ?? 0) + 1;
  const log = newLogFile(paths.logs, { task: id }, `plan-${attempt}`);
  const line = startedLine(task);
  ledger.append({ kind: "split.started", task: id, ...line, agent: agent.name, lane, log });

  const material = describeLine(task, record, config);
  const question = { agent, prompt: SPLIT_LINE, material, commit: head, task: id, attempt, log };
  const { call, ...answered } = await askReadOnly(needs, question, signal);
  if (call.outcome.kind !== "finished") return ledger.append(call, ...withoutAnswer(id, agent.name, call.outcome));
  const verdict = await checkPlan(answered, agent.name, {
    stepsMax: STEPS_MAX,
    // The hash of a derived id would only make the steps' ids hard to read.
    stem: id === deriveId(task.title) ? id.slice(0, id.lastIndexOf("-")) : id,
    tier: task.tier,
    proposed: false,
    isTaken: (other) => isIdTaken(needs, other),
    judgeScope: createScopeJudge(needs, task, head),
  }).catch((error) => {
    ledger.append(call);
    throw error;
  });
  ledger.append(call, { kind: "split.finished", task: id, ...verdict });
}

/** A quota, an outage or a stop costs the planner no try. What may recur for this task alone is bounded. */
function withoutAnswer(task: string, agent: string, outcome: AgentOutcome): NewEvent[] {
  const finished = { kind: "split.finished" as const, task };
  if (outcome.kind === "failed")
    return [{ ...finished, refusal: { agent, reason: `The planner failed: ${outcome.reason}` } }];
  const mayBeTask = "mayBeTask" in outcome && outcome.mayBeTask;
  return mayBeTask ? [finished, { kind: "task.faulted", task, reason: outcome.reason, counted: true }] : [finished];
}

/** Puts a checked plan in a task file. From then on, its steps are read from there like any other lines. */
export async function writeSteps(needs: PlanFileNeeds, { id }: Task, { split }: TaskRecord): Promise<void> {
  const { ledger, backlog } = needs;
  await backlog.refresh();
  const line = backlog.snapshot.byId.get(id);
  if (!line || !split?.unwritten) return;
  // After a kill, the steps may be there already.
  const written = backlog.snapshot.byId.get(line.steps?.[0] ?? "")?.file;
  // An edit to a tracked file would make the owner's `git pull` refuse.
  const file =
    written ?? (await addPlan(needs, { stepsOf: line, tasks: split.unwritten }, line.tracked ? [] : [line.file]));
  backlog.skipEditDelay(id);
  ledger.append({ kind: "split.written", task: id, file });
}

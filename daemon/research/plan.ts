import type { Task } from "../../backlog/task.ts";
import { DAY_MS } from "../../common/duration.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import type { Draft } from "../plan/draft.ts";
import type { Facts, Wait, World } from "../plan/world.ts";
import { backoffOf } from "../retry/policy.ts";
import { type ResearchQuestion, stepId } from "./questions.ts";

const questionOf = ({ research }: Task, { backlog }: Facts): ResearchQuestion | undefined =>
  research && backlog.research?.questions.get(research.question);

/** A round counts against the quota once, when a model first works on it. */
const isUncounted = ({ record }: ResearchQuestion): boolean =>
  !record.starts.some(({ round }) => round === record.round);

const startsToday = ({ backlog, now }: Facts): number[] =>
  backlog.research?.starts.filter((at) => at + DAY_MS > now) ?? [];

/** What a question's step waits for, beyond what any task does. */
export function researchWait(task: Task, facts: Facts): Wait | undefined {
  const question = questionOf(task, facts);
  if (!question) return undefined;
  if (task.research?.step !== "preregister" && !question.record.registered)
    return { cause: "dependencies", reason: "It waits for its preregistration to land" };
  const today = startsToday(facts);
  const quota = facts.config.budget.research_per_day;
  if (task.run || !isUncounted(question) || today.length < quota) return undefined;
  const freedAt = today[today.length - quota];
  return {
    cause: "budget",
    reason: `Research has used its quota of ${quota} in 24 hours`,
    until: freedAt && freedAt + DAY_MS,
    next: "To start more, raise budget.research_per_day",
  };
}

/** Counts the questions that this plan starts against the daily quota, and registers landed preregistrations. */
export function planResearch(world: World, draft: Draft): void {
  const { backlog, records, config, head } = world;
  if (!backlog.research || !head) return;
  let room = config.budget.research_per_day - startsToday(world).length;
  draft.plan.start = draft.plan.start.filter((step) => {
    const question = step.kind === "build" && questionOf(step.task, world);
    if (!question || !isUncounted(question)) return true;
    // Over the quota. The event recorded for another question brings a new plan, which gives the lane to other work.
    if (room-- <= 0) return false;
    draft.record({ kind: "research.started", question: question.line.id, round: question.record.round });
    return true;
  });
  for (const [question, { record }] of backlog.research.questions) {
    if (record.registered || record.refusal) continue;
    const task = records.task(stepId({ question, step: "preregister", round: 1 }));
    if (task && hasLanded(task) && !draft.isBusy(task.id) && draft.isDue(backoffOf(task, world.now)?.until ?? 0))
      draft.start({ kind: "register", id: task.id, question, head });
  }
}

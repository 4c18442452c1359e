// What earlier runs have left open, and has to be recorded before new work is chosen.
import type { Draft } from "./draft.ts";
import { type StepOf, taskIdOf } from "./step.ts";
import type { World } from "./world.ts";

/** Ends the calls that a killed daemon left open, at what they had used by then. */
export function closeOrphanedCalls({ records, running }: World, draft: Draft): void {
  for (const call of Object.values(records.factory.openCalls)) {
    const isShadow = call.kind === "review.called" && call.shadow;
    const isRunning = running.some((step) => (isShadow ? step.kind === "shadow-review" : taskIdOf(step) === call.task));
    if (!isRunning) draft.record(call);
  }
}

/**
 * Charges each task whose failure was in doubt, unless another build on the same pool may still fail alike.
 * `next` are the builds that would start now. Returns whether it charged any.
 */
export function settleDoubts(next: Pick<StepOf<"build">, "task" | "agent">[], world: World, draft: Draft): boolean {
  const builds = [...draft.stepsOf("build"), ...next];
  const due = Object.values(world.records.factory.doubts).flatMap(({ task, pool, pending, hasAgentWorked }) => {
    if (!pending || draft.isBusy(task)) return [];
    const hasWitness = builds.some((build) => build.agent.pool === pool && build.task.id !== task);
    return hasAgentWorked || !hasWitness || draft.isDue(pending.until) ? pending.failure : [];
  });
  for (const failure of due) draft.record(failure);
  return due.length > 0;
}

// Whose fault a builder's failure is. Vendors reword their errors, so this goes by what happens, not by what is said.
import { listSome } from "../../common/format.ts";
import type { AgentEvent } from "../../ledger/events/agent.ts";
import type { Event, NewEvent } from "../../ledger/events/event.ts";
import { type Doubt, isSameFailure, isTasksOwn } from "../../ledger/records/agents.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";

type Charge = NonNullable<Extract<AgentEvent, { kind: "build.doubted" }>["charge"]>;

/** A broken agent fails another task about as fast as it failed this one. */
export const waitForWitnessMs = (runMs: number): number => 30_000 + 2 * runMs;

/** The events for a run that failed, or was refused, before any work was done. */
export function blame(
  factory: FactoryRecord,
  run: Event<"build.finished">,
  reason: string,
  charge: Charge,
): NewEvent[] {
  const { task, agent, pool, outcome } = run;
  if (isTasksOwn(factory, { task, agent, reason })) return [charge.failure];
  const doubted = { kind: "build.doubted" as const, task, agent, pool, reason };
  // The refusal has taken the agent out already.
  if (outcome.kind === "misconfigured") return [doubted];

  const isAlike = (doubt: Doubt): boolean =>
    doubt.task !== task && doubt.pool === pool && !doubt.hasAgentWorked && isSameFailure(doubt, doubted);
  const all = [...Object.values(factory.doubts).filter(isAlike), doubted];
  if (all.length === 1) return [{ ...doubted, charge }];
  const tasks = all.map((doubt) => doubt.task);
  const blamed = { kind: "agent.blamed" as const, tasks, reason: `It failed alike on ${listSome(tasks)}: ${reason}` };
  return [doubted, ...[...new Set(all.map((doubt) => doubt.agent))].map((name) => ({ ...blamed, agent: name }))];
}

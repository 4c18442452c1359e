import type { Plan, TaskSource } from "../../backlog/source.ts";
import { PARKING_FILE } from "../../backlog/task.ts";
import { Failure } from "../../common/errors.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { LiveBacklog } from "../tasks/live-backlog.ts";

export interface PlanFileNeeds {
  ledger: Ledger;
  sources: TaskSource[];
  backlog: Pick<LiveBacklog, "snapshot" | "refresh" | "skipEditDelay">;
}

export const isIdTaken = ({ ledger, backlog }: PlanFileNeeds, id: string): boolean =>
  backlog.snapshot.byId.has(id) || ledger.task(id) !== undefined;

/** Adds a plan to the first of the named sources that can hold it, or else to the parking lot. Returns that name. */
export async function addPlan({ sources, backlog }: PlanFileNeeds, plan: Plan, preferred: string[]): Promise<string> {
  for (const name of [...preferred, PARKING_FILE]) {
    if (!(await sources.find((source) => source.name === name)?.addPlan?.(plan))) continue;
    await backlog.refresh();
    for (const { id } of plan.tasks) backlog.skipEditDelay(id);
    return name;
  }
  throw new Failure(`The plan would not be read at the end of ${PARKING_FILE}. See: nightmill backlog`);
}

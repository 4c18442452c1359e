import type { Task } from "../../backlog/task.ts";
import type { Briefing } from "../../lanes/executor/prompt.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import type { Facts } from "../plan/world.ts";
import { allStepsOf } from "./stage.ts";

/** For the builder of a step, or of a line that its steps left unfinished: the other steps, landed or not. */
export function otherStepsOf(task: Task, { backlog, records }: Facts): Briefing["otherSteps"] {
  return allStepsOf(task.goal?.id ?? task.id, backlog)
    .filter(({ id, steps }) => id !== task.id && !steps)
    .map(({ id, title, done }) => {
      const record = records.task(id);
      const isLanded = hasLanded(record) || (done && record?.state.kind !== "reverted");
      return { id, title, isLanded, summary: isLanded ? record?.summary : undefined };
    });
}

import type { Edit, Item } from "../structured/item.ts";
import type { NewTask } from "../structured/new-task.ts";
import type { ParsedTasks } from "../task.ts";

/** One tool's reading of a JSON task file. */
export interface JsonPlan {
  parse(): ParsedTasks;
  /** Also those of plans that are not being built. */
  items: Item[];
  add(task: NewTask, isTaken: (id: string) => boolean): { id: string; edit: Edit };
}

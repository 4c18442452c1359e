import { didYouMean } from "../common/errors.ts";
import { listSome } from "../common/format.ts";
import { type RankOrder, TIERS } from "../config/tiers.ts";
import { findCycles } from "./cycles.ts";
import type { Task, TaskLine } from "./task.ts";

/** The total number of id comparisons that "Did you mean" suggestions may use. */
const COMPARISONS_MAX = 200_000;

/** Sorts by priority, then tier, then the given order. A task inherits the priority of the tasks that wait for it. */
export function rankTasks<T extends Task>(open: T[], order: RankOrder): T[] {
  const inherited = inheritedPriorities(open);
  const tiers = order === "file" ? [] : [...order, ...TIERS];
  const priorityOf = (task: T): number => inherited.get(task) ?? task.priority;
  return open.toSorted((a, b) => priorityOf(a) - priorityOf(b) || tiers.indexOf(a.tier) - tiers.indexOf(b.tier));
}

/** For each task that waits or is waited for, the most urgent priority among itself and all that wait on it. */
function inheritedPriorities<T extends Task>(open: T[]): Map<T, number> {
  const waiting = open.filter(({ after }) => after.length > 0);
  const priorities = new Map<T, number>();
  if (waiting.length === 0) return priorities;
  const byId = new Map(open.map((task) => [task.id, task]));
  // The most urgent are visited first, so the first priority that a task is given is final.
  for (const source of waiting.sort((a, b) => a.priority - b.priority)) {
    const reached = [source];
    for (const task of reached) {
      if (priorities.has(task) || task.priority < source.priority) continue;
      priorities.set(task, source.priority);
      for (const id of task.after) {
        const needed = byId.get(id);
        if (needed) reached.push(needed);
      }
    }
  }
  return priorities;
}

/** Maps the id of each open task whose `after:` can never be met to the reason. */
export function findDependencyProblems(tasks: TaskLine[], hasLanded: (id: string) => boolean): Map<string, string> {
  const waiting = tasks.filter((task) => !task.done && task.after.length > 0);
  const problems = new Map<string, string>();
  if (waiting.length === 0) return problems;
  const ids = new Set(tasks.map((task) => task.id));

  const needs = new Map(waiting.filter(({ id }) => !hasLanded(id)).map((task) => [task.id, task.after]));
  for (const cycle of findCycles(needs)) {
    const members = new Set(cycle);
    const named = listSome(cycle);
    for (const id of cycle) {
      const next = needs.get(id)?.find((needed) => members.has(needed));
      const why =
        cycle.length === 1 ? "the task waits for itself. Remove it" : `${named} wait for each other. Remove one link`;
      problems.set(id, `"after:${next}" is circular: ${why}.`);
    }
  }

  const suggest = createSuggester([...ids]);
  for (const task of waiting) {
    const unknown = task.after.find((id) => !ids.has(id) && !hasLanded(id));
    if (unknown === undefined) continue;
    const advice =
      suggest(unknown, task.id) || ` Put id:${unknown} on the task that should come first, or remove this tag.`;
    problems.set(task.id, `"after:${unknown}" names no task.${advice}`);
  }
  return problems;
}

/** Stops suggesting once its budget is spent, since thousands of unknown ids would take quadratic time. */
function createSuggester(ids: string[]): (unknown: string, own: string) => string {
  let comparisons = 0;
  return (unknown, own) => {
    if (comparisons >= COMPARISONS_MAX) return "";
    comparisons += ids.length;
    const others = ids.filter((id) => id !== own);
    // The owner may have written the start of a derived id, without its hash.
    const longer = others.find((id) => id.startsWith(`${unknown}-`));
    return didYouMean(unknown, others) || (longer ? ` Did you mean "${longer}"?` : "");
  };
}

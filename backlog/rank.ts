import { type RankOrder, TIERS } from "../config/tiers.ts";
import { didYouMean } from "../config/user-error.ts";
import { cyclesOf } from "./cycles.ts";
import type { Task, TaskLine } from "./task.ts";

/** How many ids may be compared, in all, to suggest spellings. */
const COMPARISONS_MAX = 200_000;

/** By priority, which a task inherits from whatever waits on it; then by tier; then in the given order. */
export function rankTasks<T extends Task>(open: T[], order: RankOrder): T[] {
  const byId = new Map(open.map((task) => [task.id, task]));
  const priorities = new Map<T, number>();
  // The most urgent go first, so the first priority to reach a task is its last.
  for (const source of open.toSorted((a, b) => a.priority - b.priority)) {
    const reached = [source];
    for (const task of reached) {
      if (priorities.has(task)) continue;
      priorities.set(task, source.priority);
      for (const id of task.after) {
        const needed = byId.get(id);
        if (needed) reached.push(needed);
      }
    }
  }
  const tiers = order === "file" ? [] : [...order, ...TIERS];
  return open
    .map((task) => ({ task, priority: priorities.get(task) ?? task.priority, tier: tiers.indexOf(task.tier) }))
    .sort((a, b) => a.priority - b.priority || a.tier - b.tier)
    .map(({ task }) => task);
}

/** For each open task whose `after:` can never be met, why. `isKnown` says that an id has landed. */
export function dependencyProblems(tasks: TaskLine[], isKnown: (id: string) => boolean): Map<string, string> {
  const ids = new Set(tasks.map((task) => task.id));
  const waiting = tasks.filter((task) => !task.done && task.after.length > 0);
  const problems = new Map<string, string>();

  const needs = new Map(waiting.filter(({ id }) => !isKnown(id)).map((task) => [task.id, task.after]));
  for (const cycle of cyclesOf(needs)) {
    const members = new Set(cycle);
    const named = cycle.slice(0, 5).join(", ") + (cycle.length > 5 ? ` and ${cycle.length - 5} more` : "");
    for (const id of cycle) {
      const next = needs.get(id)?.find((needed) => members.has(needed));
      const why =
        cycle.length === 1 ? "the task waits for itself. Remove it" : `${named} wait for each other. Remove one link`;
      problems.set(id, `"after:${next}" is circular: ${why}.`);
    }
  }

  const suggest = suggester([...ids]);
  for (const task of waiting) {
    const unknown = task.after.find((id) => !ids.has(id) && !isKnown(id));
    if (unknown === undefined) continue;
    const advice = suggest(unknown, task.id) || ` Put id:${unknown} on the line that it means, or remove it.`;
    problems.set(task.id, `"after:${unknown}" names no task.${advice}`);
  }
  return problems;
}

/** Stops suggesting once its budget is spent, since thousands of unknown ids would take quadratic time. */
function suggester(ids: string[]): (unknown: string, own: string) => string {
  let comparisons = 0;
  return (unknown, own) => {
    if (comparisons >= COMPARISONS_MAX) return "";
    comparisons += ids.length;
    const others = ids.filter((id) => id !== own);
    // The readable start of a derived id, without its hash.
    const longer = others.find((id) => id.startsWith(`${unknown}-`));
    return didYouMean(unknown, others) || (longer ? ` Did you mean "${longer}"?` : "");
  };
}

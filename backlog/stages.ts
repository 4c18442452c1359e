import type { TaskLine } from "./task.ts";

/** Makes each stage wait for the one before it. The tasks of one stage may be built side by side. */
export function runInStages(stages: TaskLine[][]): void {
  let previous: string[] = [];
  let lastOpen: string[] = [];
  for (const stage of stages) {
    // A stage that was finished out of turn waits for nothing, so it cannot stand in for the open one before it.
    const awaited = previous === lastOpen ? previous : [...lastOpen, ...previous];
    const open = stage.filter(({ done }) => !done);
    for (const task of open) task.after = task.after.length > 0 ? [...new Set([...awaited, ...task.after])] : awaited;
    previous = stage.map(({ id }) => id);
    if (open.length > 0) lastOpen = previous;
  }
}

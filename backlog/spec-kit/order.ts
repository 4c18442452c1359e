import { runInStages } from "../stages.ts";
import type { TaskLine } from "../task.ts";

const PARALLEL = /^\S+ (?:\[[^\]]*\] ?){0,3}?\[P\]/;
const DEPENDENCY =
  /\b(?:depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|after|needs|requires)\b[:* ]+(T\d[^)\n]*)/gi;
const NUMBER_OR_RANGE = /\bT(\d+)(?: ?[-–] ?T?(\d+))?/g;

/** Such as `T012`, or `T012a` for a task that was put in later. */
export const numberOf = ({ title }: Pick<TaskLine, "title">): string | undefined =>
  /^[*_]*(T\d+(?:[a-z]|\.\d+)?)(?![a-z\d])/i.exec(title)?.[1];

/** Tasks run in the file's order. Only neighbours that are marked `[P]`, under one heading, run side by side. */
export function orderTasks(tasks: TaskLine[], text: string): void {
  const stages: TaskLine[][] = [];
  for (const task of tasks) {
    const stage = stages.at(-1) ?? [];
    const last = stage.at(-1);
    const isBeside =
      last &&
      PARALLEL.test(last.title) &&
      PARALLEL.test(task.title) &&
      !/^#+ /m.test(text.slice(last.boxAt, task.boxAt));
    if (isBeside) {
      task.after = [...new Set([...task.after, ...findNamed(task, stage)])];
      stage.push(task);
    } else {
      stages.push([task]);
    }
  }
  runInStages(stages);
}

/** The ids of the neighbours that a `[P]` task still says it depends on, as in "(depends on T010-T012)". */
function findNamed({ title, details }: TaskLine, neighbours: TaskLine[]): string[] {
  const ranges = [...`${title}\n${details}`.matchAll(DEPENDENCY)].flatMap(([, list = ""]) => [
    ...list.matchAll(NUMBER_OR_RANGE),
  ]);
  return ranges.flatMap(([, first, last = first]) =>
    neighbours.flatMap((neighbour) => {
      const number = Number.parseInt(numberOf(neighbour)?.slice(1) ?? "", 10);
      return number >= Number(first) && number <= Number(last) ? neighbour.id : [];
    }),
  );
}

import { maskSecrets } from "../common/secrets.ts";
import { hasOwnId, normalizeTitle, renameReferences, reusedId } from "./ids.ts";
import { compareTitles, LIKENESS, type Likeness } from "./likeness.ts";
import { type KnownTask, type Relation, relationOf } from "./relation.ts";
import type { ParsedTasks, TaskLine } from "./task.ts";
import { TitleIndex } from "./title-index.ts";

export interface KnownTasks {
  get(id: string): KnownTask | undefined;
  /** Those that a line with another id may turn out to be. */
  recent(): KnownTask[];
}

interface Matching {
  relate(line: TaskLine, task: KnownTask, likeness: Likeness): Relation;
  /** The task that each line is, and the landed one that it may be. */
  ids: Map<TaskLine, string>;
  doubts: Map<TaskLine, KnownTask>;
}

/**
 * Gives each line the id of the task that it is. A corrected line keeps its task's id, a line that reuses the id of
 * another task gets a new one, and a line that may be either gets a problem.
 */
export function identifyLines(readings: ParsedTasks[], known: KnownTasks): void {
  const overwritten = new Set(readings.flatMap((reading) => reading.overwritten ?? []).map(normalizeTitle));
  const matching: Matching = {
    relate: (line, task, likeness) => relationOf(line, task, likeness, overwritten.has(normalizeTitle(task.title))),
    ids: new Map(),
    doubts: new Map(),
  };
  const lines = readings.flatMap(({ tasks }) => tasks);
  for (const line of lines) matchById(line, known, matching);
  // A written id that no task has is how the owner asks for a new one.
  const unmatched = lines.filter((line) => !matching.ids.has(line) && !hasOwnId(line));
  if (unmatched.length > 0) matchByTitle(unmatched, known.recent(), matching);
  for (const reading of readings) flagDoubts(reading, matching.doubts);
  rename(lines, matching.ids);
}

function matchById(line: TaskLine, known: KnownTasks, { relate, ids, doubts }: Matching): void {
  const holders = tasksWithId(line.id, known);
  const relations = holders.map((task) => relate(line, task, compareTitles(task.title, maskSecrets(line.title))));
  // A task that has not landed goes with its id, however its line is reworded, unless it was split as other work.
  const isOtherWork = ({ planned }: KnownTask) =>
    planned && compareTitles(planned.title, maskSecrets(line.title)) === LIKENESS.different;
  const same =
    holders.findLast(({ landing }, at) => landing && relations[at] === "same") ??
    holders.find((task) => !task.landing && !isOtherWork(task));
  const doubt = holders[relations.lastIndexOf("unclear")];
  if (same) ids.set(line, same.id);
  else if (holders.length > 0 && !line.done) ids.set(line, reusedId(line.id, holders.length + 1));
  if (!same && doubt) doubts.set(line, doubt);
}

/** Only a task that no line stands for can be meant: two lines that are listed together are two tasks. */
function matchByTitle(lines: TaskLine[], tasks: KnownTask[], { relate, ids, doubts }: Matching): void {
  const taken = new Set(ids.values());
  const take = (line: TaskLine, { id }: KnownTask): void => {
    ids.set(line, id);
    taken.add(id);
  };
  const free = tasks.filter(({ id }) => !taken.has(id));
  const corrected = new Map(free.map((task) => [task.lineId, task]));
  for (const line of lines) {
    const task = corrected.get(line.id);
    if (task) take(line, task);
  }
  const index = new TitleIndex(free);
  for (const line of lines.filter((line) => !line.done && !ids.has(line))) {
    for (const { entry, likeness } of index.near(line.title)) {
      const relation = taken.has(entry.id) ? "new" : relate(line, entry, likeness);
      if (relation === "same") take(line, entry);
      if (relation === "unclear") doubts.set(line, entry);
      if (relation !== "new") break;
    }
  }
}

/** The tasks that have had this id, oldest first. */
function tasksWithId(id: string, known: KnownTasks): KnownTask[] {
  const tasks: KnownTask[] = [];
  for (let task = known.get(id); task; task = known.get(reusedId(id, tasks.length + 1))) tasks.push(task);
  return tasks;
}

function flagDoubts({ tasks, problems }: ParsedTasks, doubts: Map<TaskLine, KnownTask>): void {
  for (const line of tasks) {
    const task = doubts.get(line);
    if (!task || line.done || line.problem) continue;
    line.problem = `This may be the task ${JSON.stringify(task.title)}, which landed in ${task.landing?.commit}, so it is not built. If it is, tick it. If it is new work, give it a new id.`;
    problems.push({ line: line.line, fileInFolder: line.fileInFolder, message: line.problem });
  }
}

/** Lines name each other by the ids that they give themselves. */
function rename(lines: TaskLine[], ids: Map<TaskLine, string>): void {
  const renamed = new Map<string, string>();
  for (const [line, id] of ids) {
    if (id === line.id) continue;
    renamed.set(line.id, id);
    line.idInFile ??= line.id;
    line.id = id;
  }
  if (renamed.size > 0) renameReferences(lines, renamed);
}

import { maskSecrets } from "../common/secrets.ts";
import { hasOwnId, normalizeTitle, reusedId } from "./ids.ts";
import { compareTitles, LIKENESS, type Likeness } from "./likeness.ts";
import type { ParsedTasks, TaskLine } from "./task.ts";
import { TitleIndex } from "./title-index.ts";

/** A task that was started or has landed, here or from another clone. */
export interface KnownTask {
  id: string;
  /** With any secret masked. */
  title: string;
  /** The id that its line gives itself, if a correction has changed that. */
  lineId?: string;
  /** Set also if it was reverted since. */
  landing?: {
    commit: string;
    /** What its line said in all, if that is known only from the commit. */
    contentHash?: string;
    /** Only the commit's subject is known, which may or may not be the line's title. */
    isTitleUnsure: boolean;
  };
}

export interface KnownTasks {
  get(id: string): KnownTask | undefined;
  /** Those that a line with another id may turn out to be. */
  recent(): KnownTask[];
}

/** What a line is to a known task: that task, another one, or not to be guessed. */
type Relation = "same" | "unclear" | "new";

/**
 * Gives each line the id of the task that it is. A corrected line keeps its task's id, a line that reuses the id of
 * another task gets a new one, and a line that may be either gets a problem.
 */
export function identifyLines(readings: ParsedTasks[], known: KnownTasks): void {
  const overwritten = new Set(readings.flatMap((reading) => reading.overwritten ?? []).map(normalizeTitle));
  const relate = (line: TaskLine, task: KnownTask, likeness: Likeness) =>
    relationOf(line, task, likeness, overwritten.has(normalizeTitle(task.title)));
  const lines = readings.flatMap(({ tasks }) => tasks);
  const ids = new Map<TaskLine, string>();
  const doubts = new Map<TaskLine, KnownTask>();

  for (const line of lines) {
    const holders = tasksWithId(line.id, known);
    const relations = holders.map((task) => relate(line, task, compareTitles(task.title, maskSecrets(line.title))));
    // A task that has not landed goes with its id, however its line is reworded.
    const same =
      holders.findLast(({ landing }, at) => landing && relations[at] === "same") ??
      holders.find(({ landing }) => !landing);
    const doubt = holders[relations.lastIndexOf("unclear")];
    if (same) ids.set(line, same.id);
    else if (holders.length > 0 && !line.done) ids.set(line, reusedId(line.id, holders.length + 1));
    if (!same && doubt) doubts.set(line, doubt);
  }

  const unknown = lines.filter((line) => !ids.has(line) && !hasOwnId(line));
  const held = new Set(ids.values());
  const lineless = unknown.length > 0 ? known.recent().filter(({ id }) => !held.has(id)) : [];
  const byLineId = new Map(lineless.map((task) => [task.lineId, task]));
  const hold = (line: TaskLine, { id }: KnownTask) => ids.set(line, id) && held.add(id);
  for (const line of unknown) {
    const task = byLineId.get(line.id);
    if (task) hold(line, task);
  }
  const index = new TitleIndex(lineless);
  for (const line of unknown.filter((line) => !line.done && !ids.has(line))) {
    for (const { entry, likeness } of index.near(line.title)) {
      const relation = held.has(entry.id) ? "new" : relate(line, entry, likeness);
      if (relation === "same") hold(line, entry);
      if (relation === "unclear") doubts.set(line, entry);
      if (relation !== "new") break;
    }
  }
  for (const reading of readings) flagDoubts(reading, doubts);
  rename(lines, ids);
}

/** The tasks that have had this id, oldest first. */
function tasksWithId(id: string, known: KnownTasks): KnownTask[] {
  const tasks: KnownTask[] = [];
  for (let task = known.get(id); task; task = known.get(reusedId(id, tasks.length + 1))) tasks.push(task);
  return tasks;
}

/**
 * Two things speak for a line being the task: it has the task's id, and the owner wrote it over the task's line before
 * seeing the tick. The more of them hold, the further the titles may be apart.
 */
function relationOf(line: TaskLine, task: KnownTask, ofTitles: Likeness, isOverwritten: boolean): Relation {
  const { landing } = task;
  const hasItsId = task.id === line.id || task.id.startsWith(reusedId(line.id, ""));
  if (!landing) return ofTitles >= LIKENESS.corrected ? "same" : "new";
  // A derived id holds a hash of the title.
  const likeness = hasItsId && !hasOwnId(line) ? LIKENESS.same : ofTitles;
  if (likeness >= LIKENESS.corrected) {
    const isSameText = (landing.contentHash ?? line.contentHash) === line.contentHash;
    const hasOtherDetails = likeness === LIKENESS.same && !isSameText && !line.done;
    return isOverwritten || (hasItsId && !hasOtherDetails) ? "same" : "unclear";
  }
  if (!hasItsId) return likeness >= (isOverwritten ? LIKENESS.similar : LIKENESS.nearlySame) ? "unclear" : "new";
  // Release 0.1.0 cut a long subject short.
  if (task.title.endsWith("…") && line.title.startsWith(task.title.slice(0, -1))) return "same";
  const isClose = likeness >= (isOverwritten ? LIKENESS.related : LIKENESS.reworded);
  return isClose || landing.isTitleUnsure ? "unclear" : "new";
}

function flagDoubts({ tasks, problems }: ParsedTasks, doubts: Map<TaskLine, KnownTask>): void {
  for (const line of tasks) {
    const task = doubts.get(line);
    if (!task || line.done || line.problem) continue;
    line.problem = `This may be the task ${JSON.stringify(task.title)}, which landed in ${task.landing?.commit}, so it is not built. If it is, tick it. If it is new work, give it a new id.`;
    problems.push({ line: line.line, message: line.problem });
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
  if (renamed.size === 0) return;
  for (const line of lines) line.after = line.after.map((id) => renamed.get(id) ?? id);
}

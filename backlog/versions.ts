import { hashContent } from "./content-hash.ts";
import { hasOwnId } from "./ids.ts";
import { compareTitles, LIKENESS } from "./likeness.ts";
import { meaningOf, type TaskLine } from "./task.ts";
import { TitleIndex } from "./title-index.ts";

/** One task in the three copies of a file: the owner's, the branch's, and the one that both come from. */
export interface Versions {
  base?: TaskLine;
  own?: TaskLine;
  theirs?: TaskLine;
}

export type Copies<Value> = Record<keyof Versions, Value>;

/** Every task of the three copies: the owner's in their order, then the branch's, then those that both removed. */
export function matchVersions(copies: Copies<TaskLine[]>): Versions[] {
  const ownOf = pairLines(copies.base, copies.own);
  const theirsOf = pairLines(copies.base, copies.theirs);
  const rows: Versions[] = copies.base.map((base) => ({ base, own: ownOf.get(base), theirs: theirsOf.get(base) }));
  const ownAdded = unpaired(copies.own, ownOf);
  const theirsAdded = unpaired(copies.theirs, theirsOf);
  const addedByBoth = pairLines(ownAdded, theirsAdded);
  // Two people may give different tasks one title.
  for (const [own, theirs] of addedByBoth)
    if (hashContent({ ...own, title: theirs.title }) !== hashContent(theirs)) addedByBoth.delete(own);
  for (const own of ownAdded) rows.push({ own, theirs: addedByBoth.get(own) });
  for (const theirs of unpaired(theirsAdded, addedByBoth)) rows.push({ theirs });

  const rowOf = new Map(rows.flatMap((row) => Object.values(row).map((line) => [line, row] as const)));
  return [...new Set([...copies.own, ...copies.theirs, ...copies.base].flatMap((line) => rowOf.get(line) ?? []))];
}

/**
 * What becomes of a task when the copies are merged. The owner's words and removals win. A line that the branch has
 * removed stays only if the owner has changed it.
 */
export function mergeVersions({ base, own, theirs }: Versions): TaskLine | undefined {
  if (!own) return base ? undefined : theirs;
  if (!base) return theirs?.done ? { ...own, done: true } : own;
  if (!theirs) return isChanged(base, own) ? own : undefined;
  const done = own.done === base.done ? theirs.done : own.done;
  return { ...(isChanged(base, own) ? own : theirs), line: own.line, done };
}

/** Whether the line was edited, by more than a tick. */
export const isChanged = (before: TaskLine, after: TaskLine): boolean =>
  before.id !== after.id || meaningOf(before) !== meaningOf({ ...after, done: before.done });

/** Maps each earlier line to the later one that is surely the same task: its title was at most corrected. */
function pairLines(earlier: TaskLine[], later: TaskLine[]): Map<TaskLine, TaskLine> {
  const byId = new Map(earlier.map((line) => [line.id, line]));
  const pairs = new Map<TaskLine, TaskLine>();
  for (const line of later) {
    const before = byId.get(line.id);
    if (before && compareTitles(before.title, line.title) >= LIKENESS.corrected) pairs.set(before, line);
  }
  const gone = new TitleIndex(earlier.filter((line) => !pairs.has(line)));
  for (const line of unpaired(later, pairs)) {
    // A new `id:` in place of another is how the owner asks for a task again.
    const isSameTask = (before: TaskLine) => !pairs.has(before) && !(hasOwnId(before) && hasOwnId(line));
    const match = gone.near(line.title).find(({ entry }) => isSameTask(entry));
    if (match && match.likeness >= LIKENESS.corrected) pairs.set(match.entry, line);
  }
  return pairs;
}

function unpaired(later: TaskLine[], pairs: Map<TaskLine, TaskLine>): TaskLine[] {
  const paired = new Set(pairs.values());
  return later.filter((line) => !paired.has(line));
}

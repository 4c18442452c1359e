import { UserError } from "../common/errors.ts";
import { findOverwritten } from "./branch-merge.ts";
import { LIKENESS } from "./likeness.ts";
import { type KeyedLine, mergeLines } from "./line-merge.ts";
import type { TaskFileFormat } from "./source.ts";
import { meaningOf, type TaskLine } from "./task.ts";
import { TitleIndex } from "./title-index.ts";
import { type Copies, isChanged, matchVersions, mergeVersions, type Versions } from "./versions.ts";

export type MergedFormat = Pick<TaskFileFormat, "parse" | "markDone">;

export interface MergedText {
  text: string;
  hasConflicts: boolean;
}

type Meaning = typeof meaningOf;

const mapCopies = <To>(map: (copy: keyof Versions) => To): Copies<To> => ({
  base: map("base"),
  own: map("own"),
  theirs: map("theirs"),
});

/**
 * Merges the owner's text of a task file with the branch's. Ticks never conflict, and neither do changes to lines that
 * are next to each other. The result is read back, and there is none unless it has exactly the tasks that it should.
 * A line about which the owner has to choose is put between conflict markers by itself.
 */
export function mergeByTask(texts: Copies<string>, format: MergedFormat): MergedText | undefined {
  const tasks = mapCopies((copy) => readTasks(texts[copy], format));
  if (!tasks.base || !tasks.own || !tasks.theirs) return undefined;
  const rows = matchVersions({ base: tasks.base, own: tasks.own, theirs: tasks.theirs });
  const lines = mapCopies((copy) => keyedLines(withTicks(texts[copy], copy, rows, format), copy, rows, format));
  for (const { row, ticked } of findPossibleRepeats(rows)) {
    const isOwn = row.own !== undefined;
    const added = lines[isOwn ? "own" : "theirs"].find(({ key }) => key === keyOf(rows.indexOf(row)));
    const rival = lines[isOwn ? "theirs" : "own"].find(({ key }) => key === keyOf(rows.indexOf(ticked)));
    // In JSON a task's first line says nothing of it.
    if (!added || !rival || added.text === rival.text) return undefined;
    added.conflict = isOwn ? { own: added.text, theirs: rival.text } : { own: rival.text, theirs: added.text };
  }
  const lineEnd = /\r\n?|\n/.exec(texts.own)?.[0] ?? "\n";
  const start = texts.own.startsWith("\uFEFF") ? "\uFEFF" : "";
  const end = /[\r\n]$/.test(texts.own) || /[\r\n]$/.test(texts.theirs) ? lineEnd : "";
  const toText = (merged: string[]) => start + merged.join(lineEnd) + end;
  const results = mergeLines(lines);
  const findRight = (meaning: Meaning) =>
    results.find((merged) => hasMergedTasks(readTasks(toText(merged.map(({ text }) => text)), format), rows, meaning));
  // In some formats each task waits for the one above it, which may be another one after the merge.
  const right = findRight(meaningOf) ?? findRight((task) => meaningOf({ ...task, after: [] }));
  return right && { text: toText(right.flatMap(withMarkers)), hasConflicts: right.some(({ conflict }) => conflict) };
}

const withMarkers = ({ text, conflict }: KeyedLine): string[] =>
  conflict ? ["<<<<<<< yours", conflict.own, "=======", conflict.theirs, ">>>>>>> the branch"] : [text];

const keyOf = (row: number | undefined): string => `\0${row}`;

function readTasks(text: string, format: MergedFormat): TaskLine[] | undefined {
  try {
    return text === "" ? [] : format.parse(text).tasks;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** The new lines that may have been written over one that was built since. Once merged, nothing would show that. */
function findPossibleRepeats(rows: Versions[]): { row: Versions; ticked: Versions }[] {
  const overwritten = new TitleIndex(
    rows.flatMap((row) => (findOverwritten(row) && row.base ? { ...row.base, row } : [])),
  );
  return rows.flatMap((row) => {
    const added = row.base || (row.own && row.theirs) ? undefined : (row.own ?? row.theirs);
    if (!added || added.done) return [];
    const match = overwritten
      .near(added.title)
      .filter(({ entry }) => !entry.row.own === !row.theirs)
      .find(({ entry, likeness }) => entry.id === added.id || likeness >= LIKENESS.similar);
    return match ? { row, ticked: match.entry.row } : [];
  });
}

/** Ticks a task in every copy if it ends up ticked or gone, so that no tick counts as a change. */
function withTicks(text: string, copy: keyof Versions, rows: Versions[], format: MergedFormat): string {
  const endsTicked = (row: Versions) => mergeVersions(row)?.done ?? (row.own?.done || row.theirs?.done);
  const open = rows.flatMap((row) => (row[copy]?.done === false && endsTicked(row) ? row[copy].id : []));
  return open.reduce((ticked, id) => format.markDone(ticked, id), text);
}

/** A task's first line has the same key in every copy. Any other line is known by its text. */
function keyedLines(text: string, copy: keyof Versions, rows: Versions[], format: MergedFormat): KeyedLine[] {
  const rowById = new Map(rows.map((row, at) => [row[copy]?.id, at]));
  // A tick may add a line, so the lines are counted anew.
  const keys = new Map(readTasks(text, format)?.map(({ id, line }) => [line, keyOf(rowById.get(id))]));
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, at) => ({ text: line, key: keys.get(at + 1) ?? line }));
}

/** A task that both sides changed has the changes of both, so only its tick can be checked. */
function hasMergedTasks(tasks: TaskLine[] | undefined, rows: Versions[], meaning: Meaning): boolean {
  const byId = new Map(tasks?.map((task) => [task.id, task]));
  const kept = rows.filter(mergeVersions);
  const isRight = (row: Versions): boolean => {
    const { base, own, theirs } = row;
    const expected = mergeVersions(row);
    const found = byId.get(expected?.id ?? "");
    const isChangedByBoth = base && own && theirs && isChanged(base, own) && isChanged(base, theirs);
    if (!expected || !found) return false;
    return isChangedByBoth ? found.done === expected.done : meaning(found) === meaning(expected);
  };
  return tasks?.length === kept.length && kept.every(isRight);
}

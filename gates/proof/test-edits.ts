// What a change's edits to existing tests leave open, where running them cannot tell.
import { diffArrays } from "diff";
import { listSome } from "../../common/format.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { hasTestName, isTestFile } from "../contract/classify-change.ts";
import { readText, type TestEdit } from "./sides.ts";

const EDITS_MAX = 2000;

export interface TestEditSummary {
  /** The existing files that were changed by more than added lines. */
  rewritten: string[];
  doubts: string[];
}

/** A weaker test passes on any code that the stronger one passes on, so no run shows the difference. */
export async function summarizeTestEdits(
  objects: Objects,
  edits: TestEdit[],
  helpers: Set<string>,
): Promise<TestEditSummary> {
  const versions = [];
  for (const { path, before, after, inline } of edits) {
    const old = toLines(inline?.before ?? (await readText(objects, before)));
    const now = toLines(inline?.after ?? (await readText(objects, after)));
    versions.push({ path, old, now, isCode: Boolean(inline) || isTestFile(path) });
  }
  // A line that only moves, also to another file, is not lost.
  const kept = new Set(versions.flatMap(({ now }) => now));
  const isLost = (line: string) => !kept.has(line);
  const rewritten = versions.filter(({ old }) => old.some(isLost));
  const cut = rewritten.filter(({ old, now, isCode }) => isCode && hasCut(old, now, isLost));
  const editedHelpers = versions.filter(
    ({ path, old, now }) => helpers.has(path) && old.some((line, at) => now[at] !== line),
  );
  const describe = (files: { path: string }[], what: string) =>
    files.length > 0 ? [`It ${what} ${listSome(files.map(({ path }) => path))}`] : [];
  return {
    rewritten: rewritten.map(({ path }) => path),
    doubts: [...describe(cut, "takes lines out of"), ...describe(editedHelpers, "changes what other tests use, in")],
  };
}

/** For a runner that does not name its tests: the test files that are gone, with no new one in their place. */
export function listRemovedTestFiles(edits: TestEdit[]): string[] {
  const files = edits.filter(({ path }) => hasTestName(path));
  const removed = files.filter(({ after }) => !after);
  return removed.length > files.filter(({ before }) => !before).length ? removed.map(({ path }) => path) : [];
}

/** Blank lines and lone brackets say nothing, and neither does indentation. */
const toLines = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /\w/.test(line));

/** Whether at some place more lines are lost than are put there. */
function hasCut(old: string[], now: string[], isLost: (line: string) => boolean): boolean {
  const hunks = diffArrays(old, now, { maxEditLength: EDITS_MAX });
  return (
    hunks?.some(({ removed, value }, at) => {
      const next = hunks[at + 1];
      return removed && value.filter(isLost).length > (next?.added ? next.count : 0);
    }) ?? true
  );
}

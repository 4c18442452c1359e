// A weaker test passes on any code that the stronger one passes on, so no run shows the difference. The diff has to.
import { diffArrays } from "diff";
import { listSome } from "../../common/format.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { hasTestName, isTestFile } from "../contract/classify-change.ts";
import { withoutStrings } from "../contract/exemptions/languages.ts";
import { readText, type TestEdit } from "./sides.ts";
import { countSkipMarkers } from "./skip-markers.ts";

const EDITS_MAX = 2000;
const LINE_CHARACTERS = 2000;
const IMPORT = /^(import|from|use|using|#include)\b|^[^(]*(=|\bfrom) *(require\(|"")[^(]*$/;
const CONTROL_FLOW = /^((return|if|unless|try|with|process\.exit|sys\.exit|os\.Exit|exit)\b|\/\*$)/;

export interface TestEditSummary {
  /** Whether an existing file was changed by more than added lines. */
  rewritesTests: boolean;
  doubts: string[];
  /** Where tests may no longer run, for a runner that cannot say. */
  skipped: string[];
  removed: string[];
}

export async function summarizeTestEdits(
  objects: Objects,
  edits: TestEdit[],
  helpers: Set<string>,
): Promise<TestEditSummary> {
  const files = [];
  for (const { path, before, after, inline } of edits) {
    const oldText = inline?.before ?? (await readText(objects, before));
    const newText = inline?.after ?? (await readText(objects, after));
    const isCode = Boolean(inline) || isTestFile(path);
    const addedSkips = isCode ? countSkipMarkers(path, newText) - countSkipMarkers(path, oldText) : 0;
    files.push({ path, isCode, addedSkips, old: toLines(oldText), now: toLines(newText) });
  }
  // A line is not lost if it moves, also to another file, or if only a title or path in it changes.
  const kept = new Set(files.flatMap(({ now }) => now.flatMap((line) => [line, withoutStrings(line)])));
  const isLost = (line: string) => !kept.has(withoutStrings(line)) && !IMPORT.test(withoutStrings(line));
  const code = files.filter(({ isCode }) => isCode).map((file) => ({ ...file, ...classifyEdit(file, isLost) }));
  const editedHelpers = code.filter(
    ({ path, old, now }) => helpers.has(path) && now.length > 0 && old.some((line, at) => now[at] !== line),
  );
  const pathsOf = (some: { path: string }[]) => some.map(({ path }) => path);
  const describe = (some: { path: string }[], what: string) =>
    some.length > 0 ? [`It ${what} ${listSome(pathsOf(some))}`] : [];
  const alters = code.filter(({ altersTests }) => altersTests);
  const skips = files.reduce((sum, { addedSkips }) => sum + addedSkips, 0) > 0;
  return {
    rewritesTests: files.some(({ old }) => old.some((line) => !kept.has(line))),
    doubts: [
      ...describe(alters, "alters existing tests in"),
      ...describe(editedHelpers, "changes what other tests use, in"),
    ],
    skipped: skips ? pathsOf(files.filter(({ addedSkips }) => addedSkips > 0)) : [],
    removed: [...pathsOf(code.filter(({ isCut }) => isCut)), ...listUnnamedFiles(edits)],
  };
}

/** The files that lose the name by which a runner finds them, with no new one in their place. */
function listUnnamedFiles(edits: TestEdit[]): string[] {
  const files = edits.filter(({ path }) => hasTestName(path));
  const removed = files.filter(({ after }) => !after);
  return removed.length > files.filter(({ before }) => !before).length ? removed.map(({ path }) => path) : [];
}

/** Blank lines and lone brackets say nothing, and neither does indentation. */
const toLines = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim().slice(0, LINE_CHARACTERS))
    .filter((line) => /[^\s()[\]{};,]/.test(line));

/** `isCut`: at some place more lines are lost than are put there. */
function classifyEdit(
  { old, now }: { old: string[]; now: string[] },
  isLost: (line: string) => boolean,
): { altersTests: boolean; isCut: boolean } {
  const hunks = old.length > 0 ? diffArrays(old, now, { maxEditLength: EDITS_MAX }) : [];
  const isCut = hunks?.some(({ removed, value }, at) => {
    const next = hunks[at + 1];
    return removed && value.filter(isLost).length > (next?.added ? next.count : 0);
  });
  const isBypassed = hunks?.slice(0, -1).some(({ added, value }) => added && CONTROL_FLOW.test(value[0] ?? ""));
  return { altersTests: old.some(isLost) || isBypassed !== false, isCut: isCut ?? old.some(isLost) };
}

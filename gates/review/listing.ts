import type { ChangedFile, Text } from "./changed-files.ts";
import { linesOf } from "./hunks.ts";

/** A line of what a reviewer reads. `line` is its number in the new file. */
export type Row = Text & { path: string; line?: number };

/** How much of a file is shown. */
export interface Excerpt {
  /** The lines on each side of every change. If absent, changes are shown only inside `ranges`. */
  around?: number;
  ranges?: LineRange[];
}

export type LineRange = [first: number, last: number];

export const WHOLE_FILE: Excerpt = { ranges: [[0, Number.POSITIVE_INFINITY]] };
export const DIFF_ONLY = { around: 3 } satisfies Excerpt;

export const rangeAround = (line: number, lines: number): LineRange => [line - lines, line + lines];

export const noteRow = (path: string, text: string): Row => ({ path, written: text, blanked: text });

export const sizeOf = (rows: Row[]): number => rows.reduce((sum, row) => sum + row.written.length + 1, 0);

/** `at` is the new line that it is, or that it stood above. */
type Line = Row & { at: number; isChanged: boolean };

// Every line of a file gets a prefix, so that none can pass for a heading of the material.
export function listFile(file: ChangedFile, { around, ranges = [] }: Excerpt): Row[] {
  const { path, status, summary = [] } = file;
  const rows = [
    `\n## ${JSON.stringify(path)} (${status})`,
    ...summary.map((line) => `| ${line.replaceAll("\n", "\\n")}`),
  ].map((text) => noteRow(path, text));
  const lines = mergeSides(file);
  const isNear = new Uint8Array(lines.length);
  if (around !== undefined)
    for (const [index, line] of lines.entries())
      if (line.isChanged) isNear.fill(1, Math.max(0, index - around), index + around + 1);
  let isInGap = false;
  for (const [index, line] of lines.entries()) {
    const isShown = isNear[index] === 1 || ranges.some(([first, last]) => line.at >= first && line.at <= last);
    if (isShown) rows.push(line);
    else if (!isInGap)
      rows.push(noteRow(path, around === undefined ? "(left out, changed or not)" : "(unchanged lines left out)"));
    isInGap = !isShown;
  }
  return rows;
}

/** Both versions as one list, with the removed lines where they stood. */
function mergeSides({ path, old, now, hunks }: ChangedFile): Line[] {
  const [oldWritten = [], oldBlanked = [], written = [], blanked = []] = [old, now].flatMap((text) => [
    linesOf(text?.written ?? ""),
    linesOf(text?.blanked ?? ""),
  ]);
  const lines: Line[] = [];
  let oldAt = 0;
  let at = 0;
  const addNew = (mark: string): Line => {
    const line = at + 1;
    const texts = { written: `${line} ${mark}${written[at]}`, blanked: `${line} ${mark}${blanked[at]}` };
    const added = { path, line, at: line, isChanged: mark === "+", ...texts };
    lines.push(added);
    at++;
    return added;
  };
  const keepUpTo = (end: number): void => {
    for (; at < end; oldAt++) {
      const was = oldBlanked[oldAt] ?? "";
      const is = blanked[at] ?? "";
      const kept = addNew(" ");
      if (was === is) continue;
      // A line that a new comment now covers no longer runs, and one that it no longer covers does.
      kept.isChanged = true;
      kept.blanked = is.trim().length < was.trim().length ? `-${was}` : `${at} +${is}`;
    }
  };
  for (const { newAt, removed, added } of hunks) {
    keepUpTo(newAt);
    for (const end = oldAt + removed; oldAt < end; oldAt++)
      lines.push({
        path,
        at: at + 1,
        isChanged: true,
        written: `-${oldWritten[oldAt]}`,
        blanked: `-${oldBlanked[oldAt]}`,
      });
    while (at < newAt + added) addNew("+");
  }
  keepUpTo(written.length);
  const endsLine = (text?: Text): boolean => !text?.written || text.written.endsWith("\n");
  if (now && endsLine(old) !== endsLine(now)) {
    const note = endsLine(now) ? "(a line break is added at the end)" : "(no line break at the end)";
    lines.push({ ...noteRow(path, note), at, isChanged: true });
  }
  return lines;
}

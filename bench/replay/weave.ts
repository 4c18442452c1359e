import { diffArrays } from "diff";

/** A line that some version of a file had, with the numbers of the commits that added and removed it. */
export interface Line {
  text: string;
  addedBy?: number;
  removedBy?: number;
}

/**
 * Every line that a file ever had, in order, from which any choice of commits gives a version of the file.
 * The first line is empty, and stands for the file itself.
 */
export type Weave = Line[];

export const splitLines = (text: string | undefined): string[] =>
  text === undefined ? [] : ["", ...text.split(/(?<=\n)/).filter(Boolean)];

const isVisible = ({ addedBy, removedBy }: Line, has: (commit: number) => boolean): boolean =>
  (addedBy === undefined || has(addedBy)) && (removedBy === undefined || !has(removedBy));

/** Nothing if the file does not exist after these commits. */
export function versionOf(weave: Weave, commits: Set<number>): string | undefined {
  const lines = weave.filter((line) => isVisible(line, (commit) => commits.has(commit)));
  return lines.some(({ text }) => text === "") ? lines.map(({ text }) => text).join("") : undefined;
}

/** Adds the file's next version. Returns the commits that wrote what it edits: lines beside theirs need none of them. */
export function weaveIn(weave: Weave, text: string | undefined, commit: number): { weave: Weave; needs: number[] } {
  const visible = weave.filter(({ removedBy }) => removedBy === undefined);
  const needs = [visible[0]?.addedBy];
  const added = new Map<Line | undefined, Line[]>();
  let at = 0;
  for (const part of diffArrays(
    visible.map((line) => line.text),
    splitLines(text),
  )) {
    const [before, after] = [visible[at - 1], visible[at]];
    if (part.added) {
      added.set(
        before,
        part.value.map((line) => ({ text: line, addedBy: commit })),
      );
      if (before?.addedBy === after?.addedBy) needs.push(before?.addedBy);
      continue;
    }
    for (const line of part.removed ? visible.slice(at, at + part.count) : []) {
      line.removedBy = commit;
      needs.push(line.addedBy);
    }
    at += part.count;
  }
  return {
    weave: [...(added.get(undefined) ?? []), ...weave.flatMap((line) => [line, ...(added.get(line) ?? [])])],
    needs: needs.filter((other) => other !== undefined),
  };
}

/** Makes one commit's edits in a file that holds the `landed` commits, perhaps with its lines in another order. */
export function applyCommit(
  weave: Weave,
  landed: Set<number>,
  commit: number,
  text: string | undefined,
): string | undefined {
  const own = versionOf(weave, new Set([...landed, commit]));
  if (own === undefined || text === undefined || text === versionOf(weave, landed)) return own;
  const known = weave.filter((line) => isVisible(line, (other) => landed.has(other)));
  const lines = splitLines(text);
  const places = new Map<Line, number>();
  let [at, place] = [0, 0];
  for (const part of diffArrays(
    known.map((line) => line.text),
    lines,
  ))
    for (let count = 0; count < part.count; count++) {
      if (!part.added && !part.removed) places.set(known[at] as Line, place);
      if (!part.added) at += 1;
      if (!part.removed) place += 1;
    }
  place = 0;
  const additions = lines.map(() => "");
  for (const line of weave) {
    place = places.get(line) ?? place;
    if (line.addedBy === commit) additions[place] += line.text;
    else if (line.removedBy === commit && places.has(line)) lines[place] = "";
  }
  return lines.map((line, index) => line + additions[index]).join("");
}

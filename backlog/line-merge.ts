import { diffArrays } from "diff";
import type { Copies } from "./versions.ts";

/** Lines with the same key are versions of one line. */
export interface KeyedLine {
  key: string;
  text: string;
}

/** What one side did to the base: each line's new text, or none if it was removed, and the lines added before it. */
interface Changes {
  kept: (string | undefined)[];
  added: KeyedLine[][];
}

type Join = (own: KeyedLine[], theirs: KeyedLine[]) => KeyedLine[];

/** The ways to join what both sides added in one place: either side first, with the lines that they share once or twice. */
const JOINS: Join[] = [
  (own, theirs) => union(theirs, own),
  (own, theirs) => union(own, theirs),
  (own, theirs) => [...theirs, ...own],
  (own, theirs) => [...own, ...theirs],
];

/** The possible three-way merges, likeliest first. None if both sides changed one line, each in its own way. */
export function mergeLines(copies: Copies<KeyedLine[]>): string[][] {
  const { base } = copies;
  const own = changesOf(base, copies.own);
  const theirs = changesOf(base, copies.theirs);
  const kept: string[][] = [];
  for (const [at, { key, text }] of base.entries()) {
    const ownText = own.kept[at];
    const theirText = theirs.kept[at];
    const isRemovedByBoth = ownText === undefined && theirText === undefined;
    const isRewritten = (side: Changes) => side.added[at + 1]?.some((line) => line.key === line.text);
    if (
      isRemovedByBoth &&
      key === text &&
      isRewritten(own) &&
      isRewritten(theirs) &&
      !isSame(own.added[at + 1], theirs.added[at + 1])
    )
      return [];
    if (ownText && theirText && new Set([text, ownText, theirText]).size === 3) return [];
    const merged = ownText === text ? theirText : ownText;
    kept.push(merged === undefined ? [] : [merged]);
  }
  return JOINS.map((join) =>
    own.added.flatMap((added, at) => [
      ...join(added, theirs.added[at] ?? []).map(({ text }) => text),
      ...(kept[at] ?? []),
    ]),
  );
}

const diffLines = (before: KeyedLine[], after: KeyedLine[]) =>
  diffArrays(before, after, { comparator: (one, other) => one.key === other.key });

const isSame = (one: KeyedLine[] = [], other: KeyedLine[] = []): boolean =>
  diffLines(one, other).every(({ added, removed }) => !added && !removed);

/** Of a line that both have, the second's text is kept. */
const union = (first: KeyedLine[], second: KeyedLine[]): KeyedLine[] =>
  diffLines(first, second).flatMap(({ value }) => value);

function changesOf(base: KeyedLine[], side: KeyedLine[]): Changes {
  const changes: Changes = { kept: [], added: Array.from({ length: base.length + 1 }, () => []) };
  for (const { added, removed, value } of diffLines(base, side)) {
    if (added) changes.added[changes.kept.length] = value;
    else for (const { text } of value) changes.kept.push(removed ? undefined : text);
  }
  return changes;
}

import { diffArrays } from "diff";
import type { Copies } from "./versions.ts";

/** Lines with the same key are versions of one line. */
export interface KeyedLine {
  key: string;
  text: string;
  /** Set if the owner has to choose: what each side has in this line's place. */
  conflict?: Record<"own" | "theirs", string>;
}

/** What one side did to the base: each line's new text, or none if it was removed, and the lines added before it. */
interface Changes {
  kept: (string | undefined)[];
  added: KeyedLine[][];
  /** For a removed line, the lines that took the place of it and its neighbours, up to the first new task. */
  replacements: Map<number, string>;
}

type Join = (own: KeyedLine[], theirs: KeyedLine[]) => KeyedLine[];

/** The ways to join what both sides added in one place: either side first, with the lines that they share once or twice. */
const JOINS: Join[] = [
  (own, theirs) => union(theirs, own),
  (own, theirs) => union(own, theirs),
  (own, theirs) => [...theirs, ...own],
  (own, theirs) => [...own, ...theirs],
];

/** The possible three-way merges, likeliest first. None if both sides changed a task's details, each in its own way. */
export function mergeLines(copies: Copies<KeyedLine[]>): KeyedLine[][] {
  const { base } = copies;
  const own = changesOf(base, copies.own);
  const theirs = changesOf(base, copies.theirs);
  const kept: KeyedLine[][] = [];
  for (const [at, { key, text }] of base.entries()) {
    const ownText = own.kept[at];
    const theirText = theirs.kept[at];
    const isPlainLine = key === text;
    if (isPlainLine && areRivals(own.replacements.get(at), theirs.replacements.get(at))) return [];
    const isContested = ownText && theirText && new Set([text, ownText, theirText]).size === 3;
    const conflict = isContested ? { own: ownText, theirs: theirText } : undefined;
    const merged = ownText === text ? theirText : ownText;
    kept.push(merged === undefined ? [] : [{ key, text: merged, conflict }]);
  }
  return JOINS.map((join) =>
    own.added.flatMap((added, at) => [...join(added, theirs.added[at] ?? []), ...(kept[at] ?? [])]),
  );
}

const diffLines = (before: KeyedLine[], after: KeyedLine[]) =>
  diffArrays(before, after, { comparator: (one, other) => one.key === other.key });

const areRivals = (own?: string, theirs?: string): boolean => Boolean(own && theirs && own !== theirs);

/** Of a line that both have, the second's text is kept. */
const union = (first: KeyedLine[], second: KeyedLine[]): KeyedLine[] =>
  diffLines(first, second).flatMap(({ value }) => value);

function changesOf(base: KeyedLine[], side: KeyedLine[]): Changes {
  const changes: Changes = {
    kept: [],
    added: Array.from({ length: base.length + 1 }, () => []),
    replacements: new Map(),
  };
  const { kept, replacements } = changes;
  for (const { added, removed, value } of diffLines(base, side)) {
    if (!added) {
      for (const { text } of value) kept.push(removed ? undefined : text);
      continue;
    }
    changes.added[kept.length] = value;
    const firstTask = value.findIndex(({ key, text }) => key !== text);
    const replacement = value
      .slice(0, firstTask < 0 ? undefined : firstTask)
      .map(({ text }) => text)
      .join("\n");
    for (let at = kept.length - 1; at >= 0 && kept[at] === undefined; at--) replacements.set(at, replacement);
  }
  return changes;
}

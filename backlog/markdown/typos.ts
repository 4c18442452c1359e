import { distance } from "fastest-levenshtein";

const KEYS = ["id", "p", "tier", "after", "scope", "artifact", "check", "run"];
const FLAGS = ["verify", "proposed", "repeatable", "plan", "skip", "wanted"] as const;
/** No typos are detected for these, because real words such as "#play", "#ship" and "#waited" are one edit away. */
const EXACT_FLAGS = new Set(["plan", "skip", "wanted"]);

const SYNONYMS: [RegExp, string][] = [
  [/^(pri|prio|priority)$/, "p"],
  [/^(deps?|depends([-_]?on)?|needs|requires|blocked[-_]?by)$/, "after"],
];
const LONG_KEYS = KEYS.filter((key) => key.length > 3);
const NOT_TYPOS = new Set(["alter", "score", "slope", "timer", "tie", "cheek", "propose"]);

/** The tag key that a lower-case word stands for: the key itself, a synonym, or a typo of it. */
export function intendedKey(word: string): string | undefined {
  if (KEYS.includes(word)) return word;
  return SYNONYMS.find(([names]) => names.test(word))?.[1] ?? LONG_KEYS.find((key) => isTypoOf(word, key));
}

export const intendedFlag = (word: string): (typeof FLAGS)[number] | undefined =>
  FLAGS.find((flag) => flag === word) ?? FLAGS.find((flag) => !EXACT_FLAGS.has(flag) && isTypoOf(word, flag));

/** One edit or one swap. Stricter than `didYouMean`, because a match here stops a task. */
function isTypoOf(word: string, known: string): boolean {
  if (Math.abs(word.length - known.length) > 1 || NOT_TYPOS.has(word)) return false;
  const edits = distance(word, known);
  return edits <= 1 || (edits === 2 && [...word].sort().join() === [...known].sort().join());
}

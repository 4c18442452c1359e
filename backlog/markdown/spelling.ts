import { distance } from "fastest-levenshtein";

const KEYS = ["id", "p", "tier", "after", "scope", "artifact", "check", "run"];
const FLAGS = ["verify", "proposed", "repeatable", "skip", "wanted"] as const;
/** Too near to "#ship" or "#waited" for a slip to be told from another word. */
const EXACT_FLAGS = new Set(["skip", "wanted"]);

const OTHER_NAMES: [RegExp, string][] = [
  [/^(pri|prio|priority)$/, "p"],
  [/^(deps?|depends([-_]?on)?|needs|requires|blocked[-_]?by)$/, "after"],
];
const LONG_KEYS = KEYS.filter((key) => key.length > 3);
const WORDS_IN_THEIR_OWN_RIGHT = new Set(["alter", "score", "slope", "timer", "tie", "cheek", "propose"]);

/** The key that a lower-case word is, or is a slip for. */
export function keyMeant(word: string): string | undefined {
  if (KEYS.includes(word)) return word;
  return OTHER_NAMES.find(([names]) => names.test(word))?.[1] ?? LONG_KEYS.find((key) => isSlipFor(word, key));
}

export const flagMeant = (word: string): (typeof FLAGS)[number] | undefined =>
  FLAGS.find((flag) => flag === word) ?? FLAGS.find((flag) => !EXACT_FLAGS.has(flag) && isSlipFor(word, flag));

/** One edit or one swap. Stricter than `didYouMean`, because a match here stops a task. */
function isSlipFor(word: string, known: string): boolean {
  if (Math.abs(word.length - known.length) > 1 || WORDS_IN_THEIR_OWN_RIGHT.has(word)) return false;
  const edits = distance(word, known);
  return edits <= 1 || (edits === 2 && [...word].sort().join() === [...known].sort().join());
}

/** At most `length` characters, never cut inside one. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

export const quoted = (text: string): string => JSON.stringify(clip(text, 80));

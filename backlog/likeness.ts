import { distance } from "fastest-levenshtein";
import { isStopWord, normalizeTitle } from "./ids.ts";

/** How close two titles are. Each level includes those above it. */
export const LIKENESS = {
  different: 0,
  /** They share half of their words. */
  related: 1,
  /** They share more than two thirds. */
  similar: 2,
  /** One only adds, moves or respells words. */
  reworded: 3,
  /** One letter differs, which may be a typo or make another word, as in "cart" and "card"; or code in them differs. */
  nearlySame: 4,
  /** They differ only in spelling, punctuation or articles. */
  corrected: 5,
  same: 6,
} as const;

export type Likeness = (typeof LIKENESS)[keyof typeof LIKENESS];

/** A script without spaces has a word for each character. A sign such as `+` or `<` is a word too. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{sc=Latin}\p{M}\p{N}]+|[\p{L}\p{M}]+|[\p{S}#%]/gu;
const QUOTED_CODE = /`([^`]+)`/g;
/** An option, a negative number, or dashes by themselves. */
const DASHED = /(?<![\p{L}\p{N}-])-+[\p{L}\p{N}]*/gu;
const ARTICLES = new Set(["a", "an", "the"]);
const LONG_WORD_LETTERS = 5;
const WORDS_MAX = 200;

export const wordsOf = (title: string): string[] =>
  normalizeTitle(title).replace(/[`'’]/g, "").match(WORD)?.slice(0, WORDS_MAX) ?? [];

export function compareTitles(one: string, other: string): Likeness {
  if (one === other) return LIKENESS.same;
  const likeness = compareWords(one, other);
  return likeness > LIKENESS.nearlySame && hasOtherCode(one, other) ? LIKENESS.nearlySame : likeness;
}

/** In code every character counts: `-v` is not `-V`, and 1 is not -1. */
function hasOtherCode(one: string, other: string): boolean {
  const lacksQuoted = (title: string, text: string) =>
    [...title.matchAll(QUOTED_CODE)].some(([, code = ""]) => !text.includes(code));
  const dashed = (title: string) => String(title.match(DASHED) ?? []);
  return lacksQuoted(one, other) || lacksQuoted(other, one) || dashed(one) !== dashed(other);
}

function compareWords(one: string, other: string): Likeness {
  if (normalizeTitle(one) === normalizeTitle(other)) return LIKENESS.same;
  const first = wordsOf(one);
  const second = wordsOf(other);
  if (hasOtherLabel(first, second) && hasOtherLabel(second, first)) return LIKENESS.different;
  if (differOnlyBy(isTypo, first, second)) return LIKENESS.corrected;
  if (differOnlyBy(isOneSlipApart, first, second)) return LIKENESS.nearlySame;

  const firstContent = contentOf(first);
  const secondContent = contentOf(second);
  const removed = firstContent.filter((word) => !secondContent.includes(word));
  const added = secondContent.filter((word) => !firstContent.includes(word));
  const kept =
    firstContent.length - removed.filter((word) => !added.some((other) => mayBeMisspelt(word, other))).length;
  const share = kept / Math.max(firstContent.length, secondContent.length, 1);
  if (share < 1 / 2) return LIKENESS.different;
  if (kept >= Math.min(firstContent.length, secondContent.length)) return LIKENESS.reworded;
  return share > 2 / 3 ? LIKENESS.similar : LIKENESS.related;
}

/** The last word is never a stop word: "Add a test for A". */
const contentOf = (words: string[]): string[] =>
  words.filter((word, at) => at === words.length - 1 || !isStopWord(word));

const isLabel = (word: string): boolean => /\p{N}|^[a-z\p{S}#%]$/u.test(word);

/** Labels tell "step 1" from "step 2", and "plan A" from "plan B". They are counted, since "a" is also an article. */
function hasOtherLabel(words: string[], others: string[]): boolean {
  const count = (label: string, among: string[]) => among.filter((word) => word === label).length;
  return words.some((word) => isLabel(word) && count(word, words) > count(word, others));
}

function differOnlyBy(isAlike: (one: string, other: string) => boolean, first: string[], second: string[]): boolean {
  const isWordForWord = (one: string[], other: string[]): boolean =>
    one.length === other.length && one.every((word, at) => word === other[at] || isAlike(word, other[at] ?? ""));
  const withoutArticles = (words: string[]) =>
    words.filter((word, at) => at === words.length - 1 || !ARTICLES.has(word));
  if (first.length === 0 || first.length === WORDS_MAX) return false;
  return (
    first.join("") === second.join("") ||
    isWordForWord(first, second) ||
    isWordForWord(withoutArticles(first), withoutArticles(second))
  );
}

/** One wrong letter often makes another word if the word is short or starts with it: "header" and "reader". */
const isTypo = (one: string, other: string): boolean =>
  isOneSlipApart(one, other) &&
  (isSwap(one, other) || (one[0] === other[0] && Math.min(one.length, other.length) >= LONG_WORD_LETTERS));

/** One letter is wrong, missing or extra, or two are swapped. */
function isOneSlipApart(one: string, other: string): boolean {
  if (Math.max(one.length, other.length) < 3 || isLabel(one) || isLabel(other)) return false;
  return distance(one, other) === 1 || isSwap(one, other);
}

/** A long word can take two slips, but so do "encoder" and "decoder". */
const mayBeMisspelt = (one: string, other: string): boolean =>
  isOneSlipApart(one, other) || (one.length > LONG_WORD_LETTERS + 1 && !isLabel(one) && distance(one, other) === 2);

function isSwap(one: string, other: string): boolean {
  const at = one.split("").findIndex((letter, index) => letter !== other[index]);
  return other === `${one.slice(0, at)}${one[at + 1]}${one[at]}${one.slice(at + 2)}`;
}

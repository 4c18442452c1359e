import { quoted } from "./excerpt.ts";
import type { Tags } from "./tags.ts";

const EXPLICIT_PHRASES = "depends(?: on)?|blocked by";
/** Some of these are common English, so they count only in brackets or before a colon. */
const PHRASES = `${EXPLICIT_PHRASES}|dependencies|deps|after|needs|requires`;
const NUMBER = /#?\bT\d+\b/g;
const NUMBERS = String.raw`#?T\d+\b(?:(?:, *|,? and | & )#?T\d+\b)*`;

export const DEPENDENCY_IN_SENTENCE = new RegExp(String.raw`\b(?:${EXPLICIT_PHRASES}):? (${NUMBERS})`, "gi");
const ANY_PHRASE = new RegExp(PHRASES, "i");
const IN_TITLE = new RegExp(
  String.raw`\x60[^\x60]*\x60|"[^"]*"| ?\((${PHRASES})(: *| )([^()]+)\)|${DEPENDENCY_IN_SENTENCE.source}`,
  "gi",
);
const IN_DETAILS = new RegExp(`^(?:[-*+] +)?[*_]*(${PHRASES})[*_]*(:[*_]* *| )(.+)$`, "i");

/** Matches where a task waits for one that is numbered like `#T2`. */
export const DEPENDS_ON_NUMBER = new RegExp(
  String.raw`(?:\b(?:${EXPLICIT_PHRASES}) |\((?:${PHRASES}) |\b(?:${PHRASES})[*_]*:[*_]* *)#T\d`,
  "i",
);

/** Whether a word could be part of a dependency, such as `(depends` or `T2`. */
export const mayBeDependency = (word: string): boolean =>
  /\bT\d/i.test(word) || /\((blocked|dep|after|needs|requires)/i.test(word);

/** Reads `(depends: #T2, #T5)` and similar phrases into `tags`, and returns the title without them. */
export function consumeDependencies(title: string, tags: Tags): string {
  if (!ANY_PHRASE.test(title)) return title;
  const left = title.replace(IN_TITLE, (whole, key?: string, gap = "", value = "", inSentence?: string) => {
    if (inSentence) tags.after.push(...numbersIn(inSentence));
    return key && consumeDependency(whole.trim(), key, gap, value, tags) ? "" : whole;
  });
  return left.trim();
}

/** Reads a line such as `Depends on: #T2`. Returns false for any other line. */
export function consumeDependencyLine(line: string, tags: Tags): boolean {
  const [, key, gap = "", value = ""] = IN_DETAILS.exec(line) ?? [];
  return key !== undefined && consumeDependency(line, key, gap, value, tags);
}

function consumeDependency(written: string, key: string, gap: string, value: string, tags: Tags): boolean {
  const numbers = numbersIn(value);
  const isExplicit = /^(depends|blocked)/i.test(key);
  // In "needs T3", T3 is just as likely to be a tier.
  const isNumbered = numbers.length > 0 && (isExplicit || /^(dep|after)/i.test(key) || /#T|T\d\d/.test(value));
  if (isNumbered && /^[\s,&.]*$/.test(value.replace(NUMBER, "").replaceAll(" and ", ""))) {
    tags.after.push(...numbers);
    return true;
  }
  // "depends on the locale" is prose.
  const namesWork = isNumbered || (isExplicit && (gap !== " " || /^b/i.test(key) || /#\d/.test(value)));
  if (namesWork && !/^(none|nothing|n\/a|[-–—])\.?$/i.test(value)) {
    tags.problems.push(
      `${quoted(written)} may name work that must come first. Write after: with that task's id, or put it in backticks.`,
    );
  }
  return false;
}

const numbersIn = (text: string): string[] => text.match(NUMBER)?.map((number) => number.replace("#", "")) ?? [];

import { quoted } from "./spelling.ts";
import type { Tags } from "./tags.ts";

const PLAIN = "depends(?: on)?|blocked by";
/** Common English, so these count only in brackets or before a colon. */
const WORDS = `${PLAIN}|dependencies|deps|after|needs|requires`;
const NUMBER = /#?\bT\d+\b/g;
const NUMBERS = String.raw`#?T\d+\b(?:(?:, *|,? and | & )#?T\d+\b)*`;

export const WAIT_IN_SENTENCE = new RegExp(String.raw`\b(?:${PLAIN}):? (${NUMBERS})`, "gi");
const ANY = new RegExp(WORDS, "i");
const IN_TITLE = new RegExp(
  String.raw`\x60[^\x60]*\x60|"[^"]*"| ?\((${WORDS})(: *| )([^()]+)\)|${WAIT_IN_SENTENCE.source}`,
  "gi",
);
const IN_DETAILS = new RegExp(`^(?:[-*+] +)?[*_]*(${WORDS})[*_]*(:[*_]* *| )(.+)$`, "i");

/** Matches where a task waits for one that is numbered like `#T2`. */
export const WAIT_FOR_NUMBER = new RegExp(
  String.raw`(?:\b(?:${PLAIN}) |\((?:${WORDS}) |\b(?:${WORDS})[*_]*:[*_]* *)#T\d`,
  "i",
);

/** Whether a word could be the start or the number of a wait. */
export const mayWait = (word: string): boolean =>
  /\bT\d/i.test(word) || /\((blocked|dep|after|needs|requires)/i.test(word);

/** Reads `(depends: #T2, #T5)` and its like, and returns the title without them. */
export function takeWaits(title: string, tags: Tags): string {
  if (!ANY.test(title)) return title;
  const left = title.replace(IN_TITLE, (whole, key?: string, gap = "", value = "", inSentence?: string) => {
    if (inSentence) tags.after.push(...numbersIn(inSentence));
    return key && takeWait(whole.trim(), key, gap, value, tags) ? "" : whole;
  });
  return left.trim();
}

/** Reads a line such as `Depends on: #T2`. False for any other. */
export function takeWaitLine(line: string, tags: Tags): boolean {
  const [, key, gap = "", value = ""] = IN_DETAILS.exec(line) ?? [];
  return key !== undefined && takeWait(line, key, gap, value, tags);
}

function takeWait(written: string, key: string, gap: string, value: string, tags: Tags): boolean {
  const numbers = numbersIn(value);
  const saysSo = /^(depends|blocked)/i.test(key);
  // "needs T3" is as likely a tier.
  const isNumbered = numbers.length > 0 && (saysSo || /^(dep|after)/i.test(key) || /#T|T\d\d/.test(value));
  if (isNumbered && /^[\s,&.]*$/.test(value.replace(NUMBER, "").replaceAll(" and ", ""))) {
    tags.after.push(...numbers);
    return true;
  }
  // "depends on the locale" is prose.
  const namesWork = isNumbered || (saysSo && (gap !== " " || /^b/i.test(key) || /#\d/.test(value)));
  if (namesWork && !/^(none|nothing|n\/a|[-–—])\.?$/i.test(value)) {
    tags.faults.push(
      `${quoted(written)} may name work that must come first. Write after: with that task's id, or put it in backticks.`,
    );
  }
  return false;
}

const numbersIn = (text: string): string[] => text.match(NUMBER)?.map((number) => number.replace("#", "")) ?? [];

/** Something at the start of a line that its author may have meant as a checkbox. */
export interface Checkbox {
  /** The column of the character between the brackets. */
  column: number;
  mark: string;
  /** The text after the checkbox. */
  rest: string;
  /** Set if it is malformed: why the line is not read as a task. */
  problem?: string;
}

/** Only this much of a line is searched: millions of leading spaces would overflow the regular expression's stack. */
const SEARCH_LENGTH_MAX = 64 * 1024;
const COMMON_FORM = /^ *[-*+] \[[ xX]\](?= )/;
const ANY_FORM =
  /^([\s>\u200B\uFEFF]*(?:(?:[-*+•–—・－]|\d{1,9}[.)])\s*){0,3})\\?[[［【]( {0,3}|\s?[^\s\d\]]\uFE0F?\s?)\\?[\]］】]/u;
const DRAWN_BOX = /^\s*(?:[-*+]\s+)?[☐⬜□]/;
const WELL_FORMED = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[^\]]+\]$/;
const MALFORMED = 'This is not read as a task. Start the line with "- [ ] ", spaces included.';

export function parseCheckbox(line: string): Checkbox | undefined {
  if (COMMON_FORM.test(line)) {
    const column = line.indexOf("[") + 1;
    return { column, mark: line.charAt(column), rest: line.slice(column + 2), problem: undefined };
  }
  const match = ANY_FORM.exec(line.slice(0, SEARCH_LENGTH_MAX));
  if (!match)
    return DRAWN_BOX.test(line)
      ? { column: 0, mark: " ", rest: line.replace(DRAWN_BOX, ""), problem: MALFORMED }
      : undefined;
  const [whole, prefix = "", mark = ""] = match;
  const box = { column: prefix.length + 1, mark, rest: line.slice(whole.length) };
  const isLink = mark.trim() !== "" && /^[([:]/.test(box.rest);
  if (isLink || (prefix.trim() === "" && !/^[ xX]$/.test(mark))) return undefined;
  if (prefix.includes(">"))
    return { ...box, problem: 'A quoted box is not read as a task. Remove the ">" to have it built.' };
  if (!WELL_FORMED.test(whole) || /^\S/.test(box.rest)) return { ...box, problem: MALFORMED };
  if (/^[ xX]$/.test(mark)) return box;
  return {
    ...box,
    problem: `"[${mark}]" is not a known box, so this line is left out. Write "[ ]" for open or "[x]" for done.`,
  };
}

export const isOpenCheckbox = (line: string): boolean => parseCheckbox(line)?.mark === " ";

/** Whether the line has an open checkbox outside backticks, such as in a heading, a table cell or a sentence. */
export const hasInlineCheckbox = (line: string): boolean =>
  line.includes("[ ]") && /(^|\s|\|)\[ \]/.test(line.slice(0, SEARCH_LENGTH_MAX).replace(/`[^`]*`|<!--[^<>]*>/g, ""));

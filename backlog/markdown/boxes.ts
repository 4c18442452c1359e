/** Something at the start of a line that its author may have meant as a box. */
export interface Box {
  /** The column of the character between the brackets. */
  column: number;
  mark: string;
  /** What follows the box. */
  rest: string;
  /** Why it is not a box, if it is not. */
  flaw?: string;
}

/** Millions of spaces before a box would overflow the stack of the regular expression. */
const LEAD_LENGTH_MAX = 64 * 1024;
const USUAL = /^ *[-*+] \[[ xX]\](?= )/;
const BOX =
  /^([\s>\u200B\uFEFF]*(?:(?:[-*+•–—・－]|\d{1,9}[.)])\s*){0,3})\\?[[［【]( {0,3}|\s?[^\s\d\]]\uFE0F?\s?)\\?[\]］】]/u;
const DRAWN_BOX = /^\s*(?:[-*+]\s+)?[☐⬜□]/;
const WELL_FORMED = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[^\]]+\]$/;
const REWRITE = 'This is not read as a task. Start the line with "- [ ] ", spaces included.';

export function boxOf(line: string): Box | undefined {
  if (USUAL.test(line)) {
    const column = line.indexOf("[") + 1;
    return { column, mark: line.charAt(column), rest: line.slice(column + 2), flaw: undefined };
  }
  const match = BOX.exec(line.slice(0, LEAD_LENGTH_MAX));
  if (!match)
    return DRAWN_BOX.test(line)
      ? { column: 0, mark: " ", rest: line.replace(DRAWN_BOX, ""), flaw: REWRITE }
      : undefined;
  const [whole, lead = "", mark = ""] = match;
  const box = { column: lead.length + 1, mark, rest: line.slice(whole.length) };
  const isLink = mark.trim() !== "" && /^[([:]/.test(box.rest);
  if (isLink || (lead.trim() === "" && !/^[ xX]$/.test(mark))) return undefined;
  if (lead.includes(">"))
    return { ...box, flaw: 'A quoted box is not read as a task. Remove the ">" to have it built.' };
  if (!WELL_FORMED.test(whole) || /^\S/.test(box.rest)) return { ...box, flaw: REWRITE };
  if (/^[ xX]$/.test(mark)) return box;
  return {
    ...box,
    flaw: `"[${mark}]" is not a known box, so this line is left out. Write "[ ]" for open or "[x]" for done.`,
  };
}

export const isOpenBox = (line: string): boolean => boxOf(line)?.mark === " ";

/** An open box further along a line, outside backticks: in a heading, a table cell or a sentence. */
export const hidesBox = (line: string): boolean =>
  line.includes("[ ]") && /(^|\s|\|)\[ \]/.test(line.slice(0, LEAD_LENGTH_MAX).replace(/`[^`]*`|<!--[^<>]*>/g, ""));

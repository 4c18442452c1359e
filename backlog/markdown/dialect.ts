import { isSpecKit, parseSpecKit } from "../spec-kit/parse.ts";
import type { ParsedTasks } from "../task.ts";
import { unreadError } from "../unread.ts";
import { parseTaskFile } from "./parse.ts";

/** How the Markdown in one file is read and ticked. */
export interface Dialect {
  parse(text: string): ParsedTasks;
  /** The letter that ticks a box in this text. */
  tickIn(text: string): string;
}

export const PLAIN: Dialect = { parse: parseTaskFile, tickIn: () => "x" };

export const MARKDOWN_NAME = /\.(md|markdown|mdx|mdown|mkd)$/i;

/** The owner's backlog may be a spec-kit list, or no Markdown at all. That can change with any save. */
export const backlogDialect = (name: string): Dialect => ({
  parse(text) {
    if (isJson(text)) throw unreadError(name, 'it holds JSON, but its name does not end in ".json"');
    if (!MARKDOWN_NAME.test(name) && !/\s\[.\]/.test(text) && /^[^#\s]/m.test(text))
      throw unreadError(name, 'it is plain text with no "- [ ] " boxes');
    return isSpecKit(text, name) ? parseSpecKit(text, name) : parseTaskFile(text);
  },
  tickIn: (text) => (isSpecKit(text, name) ? "X" : "x"),
});

function isJson(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && Boolean(JSON.parse(text.trim()));
  } catch {
    return false;
  }
}

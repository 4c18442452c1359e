// Markdown's character references, such as `&#58;`, keep a planner's words from being read as tags. They are undone last.
import { hashContent } from "../content-hash.ts";
import { hasOwnId } from "../ids.ts";
import type { TaskLine } from "../task.ts";

/** Every character that can start a tag, a command, a dependency, a quotation or a task's number. */
export const SYNTAX_IN_TITLE = /[:：#⚙[(<"`~]|&(?=#)|\bT(?=\d)/gi;
/** The parser reads no tags or commands from a block quote, but it does see these. */
export const SYNTAX_IN_QUOTE = /<(?=!--)|\[(?=.?\])|#(?=T\d)|&(?=#)/gi;

export const escapeSyntax = (text: string, syntax: RegExp): string =>
  text.replace(syntax, (character) => `&#${character.charCodeAt(0)};`);

const restoreSyntax = (text: string): string =>
  text.replace(/&#(\d{2,5});/g, (reference, code) => {
    const character = String.fromCharCode(Number(code));
    return /[:：#⚙[(<"`~&T]/i.test(character) ? character : reference;
  });

/** Gives a planned task the words that its planner wrote. It has an `id:`, so no id depends on this. */
export function restoreWords(task: TaskLine): void {
  const isQuoted = task.plannedFor && task.details.startsWith(">");
  if (!isQuoted && !((task.title.includes("&#") || task.details.includes("&#")) && hasOwnId(task))) return;
  task.title = restoreSyntax(task.title);
  task.details = restoreSyntax(isQuoted ? task.details.replace(/^> ?/gm, "") : task.details);
  task.contentHash = hashContent(task);
}

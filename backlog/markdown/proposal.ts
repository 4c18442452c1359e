import { deriveId, normalizeTitle } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { append } from "./append.ts";
import { mayBeDependency } from "./dependencies.ts";
import { truncate } from "./excerpt.ts";
import { TAG_CHARACTER } from "./tags.ts";
import { intendedKey } from "./typos.ts";

const TITLE_LENGTH_MAX = 200;

interface Proposal {
  text: string;
  origin: string;
}

/** Adds a model's text as a `#proposed` task, escaped so that it holds no tag. Skips blank or duplicate text. */
export function appendProposal(file: string, { text, origin }: Proposal): TaskLine | undefined {
  const plain = truncate(toSafeLine(text), TITLE_LENGTH_MAX);
  if (normalizeTitle(plain) === "") return undefined;
  const title = escapeTitle(plain);
  // The parser reads no tags or commands from a block quote.
  const quotation = `  > From ${truncate(toSafeLine(origin), TITLE_LENGTH_MAX)}`;

  const id = deriveId(title);
  const known = new Set([title, plain].map(normalizeTitle));
  return append(file, (tasks) => {
    if (tasks.some((task) => task.id === id || known.has(normalizeTitle(task.title)))) return undefined;
    return { id, lines: `- [ ] ${title} #proposed\n${quotation}` };
  });
}

/** One line of a model's words, with nothing left in it that would be read as a tag. */
const escapeTitle = (line: string): string => line.replace(/[`"]/g, "'").split(" ").map(escapeWord).join(" ");

function toSafeLine(text: string): string {
  return text
    .replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}]+/gu, " ")
    .replace(/<!-{2,}/g, "<!-")
    .trim();
}

/** Wraps a word in backticks if the parser could take it for a tag, a command or a dependency. */
function escapeWord(word: string): string {
  const label = /^([a-z]+):$/i.exec(word)?.[1];
  const harmless = label ? !intendedKey(label.toLowerCase()) : !TAG_CHARACTER.test(word);
  return harmless && !word.includes("~~") && !mayBeDependency(word) ? word : `\`${word}\``;
}

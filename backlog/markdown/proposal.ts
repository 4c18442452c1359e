import { derivedId, normalTitle } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { append } from "./append.ts";
import { clip, keyMeant } from "./spelling.ts";
import { TAG_SIGN } from "./tags.ts";
import { mayWait } from "./waits.ts";

const TITLE_LENGTH_MAX = 200;

interface Proposal {
  text: string;
  origin: string;
}

/** Adds a `#proposed` line from a model's words, which stay words. Adds nothing if they are blank or already there. */
export function appendProposal(file: string, { text, origin }: Proposal): TaskLine | undefined {
  const plain = clip(oneLine(text), TITLE_LENGTH_MAX);
  if (normalTitle(plain) === "") return undefined;
  const title = plain.replace(/[`"]/g, "'").split(" ").map(inert).join(" ");
  // Nothing is read from a quoted line.
  const quotation = `  > From ${clip(oneLine(origin), TITLE_LENGTH_MAX)}`;

  const id = derivedId(title);
  const known = new Set([title, plain].map(normalTitle));
  return append(file, (tasks) => {
    if (tasks.some((task) => task.id === id || known.has(normalTitle(task.title)))) return undefined;
    return { id, lines: `- [ ] ${title} #proposed\n${quotation}` };
  });
}

function oneLine(text: string): string {
  return text
    .replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}]+/gu, " ")
    .replace(/<!-{2,}/g, "<!-")
    .trim();
}

/** Puts a word that could mean something to the parser in a code span. */
function inert(word: string): string {
  const label = /^([a-z]+):$/i.exec(word)?.[1];
  const harmless = label ? !keyMeant(label.toLowerCase()) : !TAG_SIGN.test(word);
  return harmless && !word.includes("~~") && !mayWait(word) ? word : `\`${word}\``;
}

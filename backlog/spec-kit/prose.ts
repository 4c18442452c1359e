/** Characters for private use. Each takes the place of one other, so that offsets stay right. */
const STAND_INS = { ":": "\uE000", "：": "\uE001", "(": "\uE002", "[": "\uE003" };

const FIRST_BOX = /\[[\sxX]\]/;
/** Every colon inside a line, apart from those of the tags that an owner may add. */
const COLON = /(?<!\b(?:id|p|tier|after|scope))[:：](?=[^\r\n])|[:：](?= )/gi;
/** `findNamed` reads these, ranges included. */
const DEPENDENCY_BRACKET = /\((?=depend|deps|blocked|after|needs|requires)/gi;
/** The template explains its marker in lines such as "- [P] tasks = different files". */
const MARKER_IN_LEGEND = /\[(?<=^[-*+] \**\[)(?=P\](?! *T\d))/gm;

/**
 * Hides from the Markdown parser what it would take for a command or a faulty tag. A model wrote these lines, and
 * "Run the lint check: npm run lint" is only a sentence in them.
 */
export function hideProse(text: string): string {
  const hide = (character: string): string => STAND_INS[character as keyof typeof STAND_INS];
  const start = Math.max(0, text.search(FIRST_BOX));
  const tasks = text.slice(start).replace(COLON, hide).replace(DEPENDENCY_BRACKET, hide);
  return (text.slice(0, start) + tasks).replace(MARKER_IN_LEGEND, hide);
}

export const showProse = (text: string): string =>
  Object.entries(STAND_INS).reduce((shown, [character, standIn]) => shown.replaceAll(standIn, character), text);

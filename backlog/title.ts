import { looksLikeCommand, senseOf, takeCommand } from "./commands.ts";
import { keyMeant, quoted } from "./spelling.ts";
import { isTag, type Tags, takeTag } from "./tags.ts";

/** Comments, code spans, quotations, `⚙ T1` and `after:a, b` each count as one word. */
const WORD = new RegExp(
  [
    /<!--(?:(?!<!--).)*?-->/,
    /⚙\uFE0F? *t\d\S*/,
    /\(?(?:after|scope|artifact):(?:"[^"]*"|`[^`]*`|, +(?![a-z]+:|[#⚙[])|\S)+/,
    /(?:``.*?``|`[^`]*`|(?<!\w)"[^"]*"|\S)(?:``.*?``|`[^`]*`|(?<!\w)"[^"]*"|(?!<!--|⚙\uFE0F? *t\d)\S)*/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gis",
);

/** Takes the tags out of what follows a box, and returns the words that are left. */
export function readTitle(text: string, tags: Tags): string {
  const words = [...text.matchAll(WORD)].filter(([word]) => !(word.startsWith("<!--") && word.endsWith("-->")));
  const title: string[] = [];
  let afterTag = true;
  // Only the first few are weighed, so that a line full of them takes linear time.
  let commandKeysLeft = 8;
  for (const [at, { 0: word, index }] of words.entries()) {
    const key = /^(run|check)[:：](?!:)/i.exec(word)?.[0];
    if (key && commandKeysLeft-- > 0) {
      const before = afterTag ? undefined : title.at(-1);
      if (takeTrailingCommand(key, text.slice(index + key.length), before, tags)) break;
    }
    afterTag = takeTag(word, tags);
    if (afterTag) continue;
    title.push(word);
    if (/^[a-z_-]+:$/i.test(word)) refuseSpacedTag(word, words[at + 1]?.[0], words[at + 2]?.[0], tags);
  }
  return title.join(" ");
}

function takeTrailingCommand(written: string, rest: string, wordBefore: string | undefined, tags: Tags): boolean {
  const key = /^r/i.test(written) ? "run" : "check";
  const command = rest.trim();
  const exact = written === `${key}:`;
  if (!exact && !looksLikeCommand(command)) return false;
  const plain = wordBefore === undefined || /^\S/.test(rest);
  const sense = plain ? "command" : senseOf(wordBefore, command);
  if (sense === "prose" || (command === "" && !plain)) return false;
  if (sense === "unclear" || !exact) {
    tags.faults.push(
      `${quoted(written + rest)} may be a command or prose. Put a command on an indented line, after "${key}:". In prose, drop the colon.`,
    );
    return false;
  }
  takeCommand(key, command, tags);
  const words = command.match(WORD) ?? [];
  const last = words.findLast((word) => !word.startsWith("#")) ?? "";
  const stray = words.length > 1 && isTag(last) ? last : words.find((word) => /^(run|check|artifact):$/.test(word));
  if (stray) {
    tags.faults.push(
      `"${key}:" takes the rest of its line, ${quoted(stray)} included. Put tags before it, or the command on an indented line.`,
    );
  }
  return true;
}

/** "after: the release" is prose. "after: coupons", with only tags behind it, is more likely a slip. */
function refuseSpacedTag(word: string, value: string | undefined, next: string | undefined, tags: Tags): void {
  const key = keyMeant(word.slice(0, -1).toLowerCase());
  if (!key || !value || key === "run" || key === "check") return;
  const endsTitle = next === undefined || isTag(next) || /^([a-z]+):$|^(run|check):/.test(next);
  const fits =
    key === "p" || key === "tier" ? /^t?\d$/i.test(value) : endsTitle || (key === "after" && value.endsWith(","));
  if (!fits) return;
  tags.faults.push(
    `${quoted(`${word} ${value}`)} is not read as a tag. Write ${quoted(`${key}:${value}`)}, with no space. In prose, drop the colon.`,
  );
}

import { classifyCommand, consumeCommand, looksLikeCommand } from "./commands.ts";
import { quoted } from "./excerpt.ts";
import { consumeTag, isTag, type Tags } from "./tags.ts";
import { intendedKey } from "./typos.ts";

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

/** A fast path for leading words that cannot be tags. It leaves the last one, which decides what a "run:" means. */
const PLAIN_OPENING = /^ *[\w'.,/-]+(?: [\w'.,/-]+)*(?= [\w'.,/-]+(?: |$))/;

const COMMAND_KEY = /^(?:run|check)[:：](?!:)/i;

const isComment = (word: string): boolean => word[0] === "<" && word.startsWith("<!--") && word.endsWith("-->");

/** Moves the tags in the text after a checkbox into `tags`, and returns the remaining words. */
export function readTitle(text: string, tags: Tags): string {
  const opening = PLAIN_OPENING.exec(text)?.[0] ?? "";
  const words = text.slice(opening.length).match(WORD) ?? [];
  const title = opening ? [opening.trimStart()] : [];
  let end = opening.length;
  let afterTag = true;
  // Only the first few "run:" and "check:" are examined, so that a line full of them still takes linear time.
  let commandKeysLeft = 8;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? "";
    const index = text.indexOf(word, end);
    end = index + word.length;
    if (isComment(word)) continue;
    const key = COMMAND_KEY.exec(word)?.[0];
    if (key && commandKeysLeft-- > 0) {
      const before = afterTag ? undefined : title.at(-1);
      if (consumeTrailingCommand(key, text.slice(index + key.length), before, tags)) break;
    }
    afterTag = consumeTag(word, tags);
    if (afterTag) continue;
    title.push(word);
    if (word.endsWith(":")) flagSpacedTag(word, words.slice(at + 1, at + 5), tags);
  }
  return title.join(" ");
}

function consumeTrailingCommand(written: string, rest: string, wordBefore: string | undefined, tags: Tags): boolean {
  const key = /^r/i.test(written) ? "run" : "check";
  const command = rest.trim();
  const exact = written === `${key}:`;
  if (!exact && !looksLikeCommand(command)) return false;
  const plain = wordBefore === undefined || /^\S/.test(rest);
  const kind = plain ? "command" : classifyCommand(wordBefore, command);
  if (kind === "prose" || (command === "" && !plain)) return false;
  if (kind === "unclear" || !exact) {
    tags.problems.push(
      `${quoted(written + rest)} may be a command or prose. Put a command on an indented line, after "${key}:". In prose, drop the colon.`,
    );
    return false;
  }
  consumeCommand(key, command, tags);
  const words = command.match(WORD) ?? [];
  const last = words.findLast((word) => !word.startsWith("#")) ?? "";
  const stray =
    words.length > 1 && isTag(last, tags) ? last : words.find((word) => /^(run|check|artifact):$/.test(word));
  if (stray) {
    tags.problems.push(
      `"${key}:" takes the rest of its line, ${quoted(stray)} included. Put tags before it, or the command on an indented line.`,
    );
  }
  return true;
}

/** "after: the release" is prose. "after: coupons", with only tags after it, is more likely a mistyped tag. */
function flagSpacedTag(word: string, following: string[], tags: Tags): void {
  const [value, next] = following.filter((word) => !isComment(word));
  const key = /^[a-z_-]+:$/i.test(word) && intendedKey(word.slice(0, -1).toLowerCase());
  if (!key || !value || key === "run" || key === "check") return;
  const endsTitle = next === undefined || isTag(next, tags) || /^([a-z]+):$|^(run|check):/.test(next);
  const fits =
    key === "p" || key === "tier" ? /^t?\d$/i.test(value) : endsTitle || (key === "after" && value.endsWith(","));
  if (!fits) return;
  tags.problems.push(
    `${quoted(`${word} ${value}`)} is not read as a tag. Write ${quoted(`${key}:${value}`)}, with no space. In prose, drop the colon.`,
  );
}

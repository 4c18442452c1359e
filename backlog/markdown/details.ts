import { looksLikeCommand, takeCommand } from "./commands.ts";
import type { BodyLine } from "./entries.ts";
import { indentOf } from "./lines.ts";
import { keyMeant, quoted } from "./spelling.ts";
import { isTag, noTags, TAG_SIGN, type Tags, takePaths } from "./tags.ts";
import { readTitle } from "./title.ts";
import { takeWaitLine } from "./waits.ts";

const FIELD = /^([-*+] +)?(\*\*)?([a-z]+)(?:\*\*)? ?[:：](?!:)(?:\*\*(?= ))?(.*)$/is;

/** Takes the contract out of the lines under a task, and returns the text that is left, without its indent. */
export function readDetails(body: BodyLine[], tags: Tags): string {
  const kept = body.filter(({ text, fenced }) => fenced || !takeLine(text.trim(), tags)).map(({ text }) => text);
  const margin = kept.reduce((least, text) => (text.trim() ? Math.min(least, indentOf(text)) : least), Infinity);
  return kept
    .map((text) => (text.trim() ? text.replace(/^[ \t]+/, " ".repeat(indentOf(text) - margin)).trimEnd() : ""))
    .join("\n")
    .trimEnd()
    .replace(/^\n+/, "");
}

function takeLine(text: string, tags: Tags): boolean {
  if (text === "" || text.startsWith(">")) return false;
  const [, bullet, bold, written = "", rest = ""] = FIELD.exec(text) ?? [];
  const key = written && keyMeant(written.toLowerCase());
  if (key !== "run" && key !== "check" && key !== "artifact")
    return takeTagLine(text, tags) || takeWaitLine(text, tags);

  const value = rest.trim();
  const exact = written === key && !bold;
  const fits = key === "artifact" ? /^[^\s./]*[./]\S+$/.test(value) : looksLikeCommand(value);
  // Notes start with "Check:" or "- run:" too, and prose must never reach a shell.
  if (!fits && (bullet || !exact)) return false;
  if (!exact) tags.faults.push(`${quoted(text)} is not read. Did you mean "${key}:"? In prose, drop the colon.`);
  else if (key === "artifact") takePaths(key, value, tags);
  else takeCommand(key, value, tags);
  return true;
}

/** A line of nothing but tags continues the task's own. */
function takeTagLine(text: string, tags: Tags): boolean {
  if (!TAG_SIGN.test(text) || /^([-*+]|\d+[.)])\s/.test(text)) return false;
  const found = noTags(tags.numbering);
  const prose = readTitle(text, found);
  const spacedTag = /^(after|scope|id|p|tier): +[^\s,]+(, *[^\s,]+)*$/.test(text);
  if ((prose === "" && !text.startsWith("<!--")) || (spacedTag && found.faults.length > 0)) {
    readTitle(text, tags);
    return true;
  }
  const last = text.slice(text.lastIndexOf(" ") + 1);
  if (/^(after:|scope:|⚙|#[a-z]{2})/.test(last) && isTag(last, tags)) {
    tags.faults.push(`${quoted(last)} is not read at the end of a line of details. Move it to the task's first line.`);
  }
  return false;
}

import { consumeCommand, looksLikeCommand } from "./commands.ts";
import { consumeDependencyLine } from "./dependencies.ts";
import type { BodyLine } from "./entries.ts";
import { quoted } from "./excerpt.ts";
import { indentOf } from "./lines.ts";
import { consumePaths, emptyTags, isTag, TAG_CHARACTER, type Tags } from "./tags.ts";
import { readTitle } from "./title.ts";
import { intendedKey } from "./typos.ts";

const FIELD = /^([-*+] +)?(\*\*)?([a-z]+)(?:\*\*)? ?[:：](?!:)(?:\*\*(?= ))?(.*)$/is;

/** Moves the tags and commands in the lines under a task into `tags`. Returns the remaining text, unindented. */
export function readDetails(body: BodyLine[], tags: Tags): string {
  const kept = body.filter(({ text, fenced }) => fenced || !consumeLine(text.trim(), tags)).map(({ text }) => text);
  const margin = kept.reduce((least, text) => (text.trim() ? Math.min(least, indentOf(text)) : least), Infinity);
  return kept
    .map((text) => (text.trim() ? text.replace(/^[ \t]+/, " ".repeat(indentOf(text) - margin)).trimEnd() : ""))
    .join("\n")
    .trimEnd()
    .replace(/^\n+/, "");
}

function consumeLine(text: string, tags: Tags): boolean {
  if (text === "" || text.startsWith(">")) return false;
  const [, bullet, bold, written = "", rest = ""] = FIELD.exec(text) ?? [];
  const key = written && intendedKey(written.toLowerCase());
  if (key !== "run" && key !== "check" && key !== "artifact")
    return consumeTagLine(text, tags) || consumeDependencyLine(text, tags);

  const value = rest.trim();
  const exact = written === key && !bold;
  const fits = key === "artifact" ? /^[^\s./]*[./]\S+$/.test(value) : looksLikeCommand(value);
  // Ordinary notes start with "Check:" or "- run:" too, and prose must never reach a shell.
  if (!fits && (bullet || !exact)) return false;
  if (!exact) tags.problems.push(`${quoted(text)} is not read. Did you mean "${key}:"? In prose, drop the colon.`);
  else if (key === "artifact") consumePaths(key, value, tags);
  else consumeCommand(key, value, tags);
  return true;
}

/** A line that holds only tags is read as if they were on the task's first line. */
function consumeTagLine(text: string, tags: Tags): boolean {
  if (!TAG_CHARACTER.test(text) || /^([-*+]|\d+[.)])\s/.test(text)) return false;
  const found = emptyTags(tags.numbering);
  const prose = readTitle(text, found);
  const spacedTag = /^(after|scope|id|p|tier): +[^\s,]+(, *[^\s,]+)*$/.test(text);
  if ((prose === "" && !text.startsWith("<!--")) || (spacedTag && found.problems.length > 0)) {
    readTitle(text, tags);
    return true;
  }
  const last = text.slice(text.lastIndexOf(" ") + 1);
  if (/^(after:|scope:|⚙|#[a-z]{2})/.test(last) && isTag(last, tags)) {
    tags.problems.push(
      `${quoted(last)} is not read at the end of a line of details. Move it to the task's first line.`,
    );
  }
  return false;
}

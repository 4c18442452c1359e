import { TIERS, type Tier } from "../../config/tiers.ts";
import { ID_RULE, isValidId } from "../ids.ts";
import { quoted } from "./excerpt.ts";
import { intendedFlag, intendedKey } from "./typos.ts";

/** The tags and commands found in a task's lines, and the problems with them. */
export interface Tags {
  id?: string;
  tier?: Tier;
  priority?: number;
  run?: string;
  after: string[];
  scope: string[];
  checks: string[];
  artifacts: string[];
  verify: boolean;
  proposed: boolean;
  repeatable: boolean;
  plan: boolean;
  skip: boolean;
  wanted: boolean;
  problems: string[];
  /** The same for every task of a file. */
  numbering: Numbering;
}

/** Whether `#T2`, with a capital T, is a tier or a task's number. */
export type Numbering = "tiers" | "numbers" | "unclear";

export const emptyTags = (numbering: Numbering): Tags => ({
  id: undefined,
  tier: undefined,
  priority: undefined,
  run: undefined,
  after: [],
  scope: [],
  checks: [],
  artifacts: [],
  verify: false,
  proposed: false,
  repeatable: false,
  plan: false,
  skip: false,
  wanted: false,
  problems: [],
  numbering,
});

/** Every tag contains one of these characters. */
export const TAG_CHARACTER = /[:：#⚙[]/;
const TIER = /^(?:⚙\uFE0F?\s*(?:t-?)?(\d+)|#t(\d)|\\?\[t(\d)\\?\])$/i;
const TIER_NAMES = new Map(TIERS.flatMap((tier) => [tier, tier.slice(1)].map((name) => [name, tier])));
const KEY_VALUE = /^([a-z][a-z_-]{0,11})[:：](?![:]|\/\/)(.+)$/is;
const LIST_ITEM = /(?:"[^"]*"|\{[^{}]*\}|[^,，])+/g;
const PLAIN_LIST = /^[\w.,/*-]+$/;
const AS_PROSE = "If it is prose, put it in backticks.";

export const isTag = (word: string, { numbering }: Tags): boolean => consumeTag(word, emptyTags(numbering));

/** Records a tag in `tags`, or a problem if the tag is malformed. Returns false if the word is prose. */
export function consumeTag(written: string, tags: Tags): boolean {
  if (!TAG_CHARACTER.test(written)) return false;
  const word = written[0] === "(" ? (/^\((.*)\)[.,;]?$/.exec(written)?.[1] ?? written) : written;
  const pair = KEY_VALUE.exec(word);
  if (!pair) return consumeTier(word, tags) || consumeFlag(word, tags);
  const key = pair[1]?.toLowerCase() ?? "";
  const value = pair[2] ?? "";
  const meant = intendedKey(key);
  if (!meant) return false;
  if (meant === key) return consumeKeyValue(meant, value, word, tags);
  tags.problems.push(`${quoted(word)} is not a tag. Did you mean ${quoted(`${meant}:${value}`)}? ${AS_PROSE}`);
  return true;
}

function consumeTier(word: string, tags: Tags): boolean {
  if (tags.numbering !== "tiers" && /^#T\d$/.test(word)) {
    if (tags.numbering === "numbers") return false;
    const name = word.slice(1);
    tags.problems.push(
      `"${word}" may be a tier or the task's number. Write [${name}] for a tier, or id:${name} for a name.`,
    );
    return true;
  }
  const tier = TIER.exec(word);
  if (tier) return consumeKeyValue("tier", tier[1] ?? tier[2] ?? tier[3] ?? "", word, tags);
  return /^⚙\uFE0F?\s*t\d/i.test(word) && consumeKeyValue("tier", "", word, tags);
}

function consumeFlag(word: string, tags: Tags): boolean {
  const name = /^#([a-z]+)[.,;]?$/i.exec(word)?.[1]?.toLowerCase();
  const flag = name && intendedFlag(name);
  if (flag && flag === name) tags[flag] = true;
  else if (flag) tags.problems.push(`${quoted(word)} is not a tag. Did you mean "#${flag}"? ${AS_PROSE}`);
  return Boolean(flag);
}

function consumeKeyValue(key: string, value: string, word: string, tags: Tags): boolean {
  let problem: string | undefined;
  if (key === "tier") {
    const tier = TIER_NAMES.get(value.toUpperCase());
    if (tier) setOnce(tags, "tier", tier);
    else problem = `is not a tier. Use T1, T2 or T3. ${AS_PROSE}`;
  } else if (key === "p") {
    if (/^\d$/.test(value)) setOnce(tags, "priority", Number(value));
    else problem = `is not a priority. Use p:0 (first) to p:9 (last). ${AS_PROSE}`;
  } else if (key === "id") {
    const id = value.normalize();
    if (isValidId(id)) setOnce(tags, "id", id);
    else problem = `is not a usable id. ${ID_RULE}`;
  } else if (key === "after") {
    const ids = splitList(value).map((id) => id.replace(/^#(?=T\d+$)/, ""));
    if (ids.length > 0 && ids.every(isValidId)) tags.after.push(...ids);
    else problem = `does not list ids. Write after:a,b. ${AS_PROSE}`;
  } else if (key === "scope" || key === "artifact") {
    consumePaths(key, value, tags);
  } else {
    return false;
  }
  if (problem) tags.problems.push(`${quoted(word)} ${problem}`);
  return true;
}

export function consumePaths(key: "scope" | "artifact", value: string, tags: Tags): void {
  // Markdown formatters put a backslash before `*` and `_`.
  const paths = splitList(value.replace(/\\([*_])/g, "$1"));
  if (paths.length === 0) tags.problems.push(`"${key}:" names no path. Add one, or remove the tag.`);
  for (const path of paths) {
    if (/^!?(\/|~\/|[a-z]:)|(^|\/)\.\.(\/|$)|\\[^[\](){}]/i.test(path)) {
      tags.problems.push(`${quoted(path)} is not a path inside the repository. Write it from the root, with "/".`);
    } else {
      tags[key === "scope" ? "scope" : "artifacts"].push(path);
    }
  }
}

export function setOnce<Key extends "id" | "tier" | "priority" | "run">(tags: Tags, key: Key, value: Tags[Key]): void {
  const earlier = tags[key];
  if (earlier === undefined) tags[key] = value;
  else if (earlier !== value) {
    tags.problems.push(
      `This task gives its ${key} twice, as ${quoted(`${earlier}`)} and ${quoted(`${value}`)}. Keep one.`,
    );
  }
}

function splitList(list: string): string[] {
  if (PLAIN_LIST.test(list)) return list.split(",").filter(Boolean);
  const items = list.normalize().replaceAll("`", "").match(LIST_ITEM) ?? [];
  return items.map((item) => item.trim().replace(/^(!?)["'“](.*)["'”]$/, "$1$2")).filter(Boolean);
}

import { TIERS, type Tier } from "../../config/tiers.ts";
import { ID_RULE, isValidId } from "../ids.ts";
import { flagMeant, keyMeant, quoted } from "./spelling.ts";

/** What a task's lines say besides their prose. */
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
  skip: boolean;
  wanted: boolean;
  faults: string[];
  /** Of the file that the task is in. */
  numbering: Numbering;
}

/** What `#T2` is, with a capital T. */
export type Numbering = "tiers" | "numbers" | "unclear";

export const noTags = (numbering: Numbering): Tags => ({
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
  skip: false,
  wanted: false,
  faults: [],
  numbering,
});

/** Every tag has one of these. */
export const TAG_SIGN = /[:：#⚙[]/;
const TIER = /^(?:⚙\uFE0F?\s*(?:t-?)?(\d+)|#t(\d)|\\?\[t(\d)\\?\])$/i;
const TIER_NAMES = new Map(TIERS.flatMap((tier) => [tier, tier.slice(1)].map((name) => [name, tier])));
const PAIR = /^([a-z][a-z_-]{0,11})[:：](?![:]|\/\/)(.+)$/is;
const LIST_ITEM = /(?:"[^"]*"|\{[^{}]*\}|[^,，])+/g;
const PLAIN_LIST = /^[\w.,/*-]+$/;
const AS_PROSE = "If it is prose, put it in backticks.";

export const isTag = (word: string, { numbering }: Tags): boolean => takeTag(word, noTags(numbering));

/** Records a word that is a tag, or a fault if it is a bad one. False for prose. */
export function takeTag(written: string, tags: Tags): boolean {
  if (!TAG_SIGN.test(written)) return false;
  const word = written[0] === "(" ? (/^\((.*)\)[.,;]?$/.exec(written)?.[1] ?? written) : written;
  const pair = PAIR.exec(word);
  if (!pair) return takeTier(word, tags) || takeFlag(word, tags);
  const key = pair[1]?.toLowerCase() ?? "";
  const value = pair[2] ?? "";
  const meant = keyMeant(key);
  if (!meant) return false;
  if (meant === key) return takePair(meant, value, word, tags);
  tags.faults.push(`${quoted(word)} is not a tag. Did you mean ${quoted(`${meant}:${value}`)}? ${AS_PROSE}`);
  return true;
}

function takeTier(word: string, tags: Tags): boolean {
  if (tags.numbering !== "tiers" && /^#T\d$/.test(word)) {
    if (tags.numbering === "numbers") return false;
    const name = word.slice(1);
    tags.faults.push(
      `"${word}" may be a tier or the task's number. Write [${name}] for a tier, or id:${name} for a name.`,
    );
    return true;
  }
  const tier = TIER.exec(word);
  if (tier) return takePair("tier", tier[1] ?? tier[2] ?? tier[3] ?? "", word, tags);
  return /^⚙\uFE0F?\s*t\d/i.test(word) && takePair("tier", "", word, tags);
}

function takeFlag(word: string, tags: Tags): boolean {
  const name = /^#([a-z]+)[.,;]?$/i.exec(word)?.[1]?.toLowerCase();
  const flag = name && flagMeant(name);
  if (flag && flag === name) tags[flag] = true;
  else if (flag) tags.faults.push(`${quoted(word)} is not a tag. Did you mean "#${flag}"? ${AS_PROSE}`);
  return Boolean(flag);
}

function takePair(key: string, value: string, word: string, tags: Tags): boolean {
  let fault: string | undefined;
  if (key === "tier") {
    const tier = TIER_NAMES.get(value.toUpperCase());
    if (tier) setOnce(tags, "tier", tier);
    else fault = `is not a tier. Use T1, T2 or T3. ${AS_PROSE}`;
  } else if (key === "p") {
    if (/^\d$/.test(value)) setOnce(tags, "priority", Number(value));
    else fault = `is not a priority. Use p:0 (first) to p:9 (last). ${AS_PROSE}`;
  } else if (key === "id") {
    const id = value.normalize();
    if (isValidId(id)) setOnce(tags, "id", id);
    else fault = `is not a usable id. ${ID_RULE}`;
  } else if (key === "after") {
    const ids = itemsOf(value).map((id) => id.replace(/^#(?=T\d+$)/, ""));
    if (ids.length > 0 && ids.every(isValidId)) tags.after.push(...ids);
    else fault = `does not list ids. Write after:a,b. ${AS_PROSE}`;
  } else if (key === "scope" || key === "artifact") {
    takePaths(key, value, tags);
  } else {
    return false;
  }
  if (fault) tags.faults.push(`${quoted(word)} ${fault}`);
  return true;
}

export function takePaths(key: "scope" | "artifact", value: string, tags: Tags): void {
  // Markdown formatters put a backslash before `*` and `_`.
  const paths = itemsOf(value.replace(/\\([*_])/g, "$1"));
  if (paths.length === 0) tags.faults.push(`"${key}:" names no path. Add one, or remove the tag.`);
  for (const path of paths) {
    if (/^!?(\/|~\/|[a-z]:)|(^|\/)\.\.(\/|$)|\\[^[\](){}]/i.test(path)) {
      tags.faults.push(`${quoted(path)} is not a path inside the repository. Write it from the root, with "/".`);
    } else {
      tags[key === "scope" ? "scope" : "artifacts"].push(path);
    }
  }
}

export function setOnce<Key extends "id" | "tier" | "priority" | "run">(tags: Tags, key: Key, value: Tags[Key]): void {
  const earlier = tags[key];
  if (earlier === undefined) tags[key] = value;
  else if (earlier !== value) {
    tags.faults.push(
      `This task gives its ${key} twice, as ${quoted(`${earlier}`)} and ${quoted(`${value}`)}. Keep one.`,
    );
  }
}

function itemsOf(list: string): string[] {
  if (PLAIN_LIST.test(list)) return list.split(",").filter(Boolean);
  const items = list.normalize().replaceAll("`", "").match(LIST_ITEM) ?? [];
  return items.map((item) => item.trim().replace(/^(!?)["'“](.*)["'”]$/, "$1$2")).filter(Boolean);
}

import { TIERS, type Tier } from "../config/tiers.ts";
import { ID_RULE, isValidId } from "./ids.ts";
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
  faults: string[];
}

export const noTags = (): Tags => ({
  after: [],
  scope: [],
  checks: [],
  artifacts: [],
  verify: false,
  proposed: false,
  repeatable: false,
  faults: [],
});

const TIER = /^(?:⚙\uFE0F?\s*(?:t-?)?(\d+)|#t(\d)|\\?\[t(\d)\\?\])$/i;
const PAIR = /^([a-z][a-z_-]{0,11})[:：](?![:]|\/\/)(.+)$/is;
const LIST_ITEM = /(?:"[^"]*"|\{[^{}]*\}|[^,，])+/g;
const AS_PROSE = "If it is prose, put it in backticks.";

export const isTag = (word: string): boolean => takeTag(word, noTags());

/** Records a word that is a tag, or a fault if it is a bad one. False for prose. */
export function takeTag(written: string, tags: Tags): boolean {
  if (!/[:：#⚙[]/.test(written)) return false;
  const word = /^\((.*)\)[.,;]?$/.exec(written)?.[1] ?? written;
  const tier = TIER.exec(word);
  if (tier) return takePair("tier", tier[1] ?? tier[2] ?? tier[3] ?? "", word, tags);
  if (/^⚙\uFE0F?\s*t\d/i.test(word)) return takePair("tier", "", word, tags);

  const name = /^#([a-z]+)[.,;]?$/i.exec(word)?.[1]?.toLowerCase();
  const flag = name && flagMeant(name);
  if (flag && flag === name) tags[flag] = true;
  else if (flag) tags.faults.push(`${quoted(word)} is not a tag. Did you mean "#${flag}"? ${AS_PROSE}`);
  if (flag) return true;

  const [, key = "", value = ""] = PAIR.exec(word) ?? [];
  const meant = key && keyMeant(key.toLowerCase());
  if (!meant) return false;
  if (meant === key.toLowerCase()) return takePair(meant, value, word, tags);
  tags.faults.push(`${quoted(word)} is not a tag. Did you mean ${quoted(`${meant}:${value}`)}? ${AS_PROSE}`);
  return true;
}

function takePair(key: string, value: string, word: string, tags: Tags): boolean {
  const refuse = (why: string): number => tags.faults.push(`${quoted(word)} ${why}`);
  if (key === "tier") {
    const tier = TIERS.find((tier) => tier === `T${value.replace(/^t/i, "")}`);
    if (tier) setOnce(tags, "tier", tier);
    else refuse(`is not a tier. Use T1, T2 or T3. ${AS_PROSE}`);
  } else if (key === "p") {
    if (/^\d$/.test(value)) setOnce(tags, "priority", Number(value));
    else refuse(`is not a priority. Use p:0 (first) to p:9 (last). ${AS_PROSE}`);
  } else if (key === "id") {
    if (isValidId(value.normalize())) setOnce(tags, "id", value.normalize());
    else refuse(`is not a usable id. ${ID_RULE}`);
  } else if (key === "after") {
    const ids = itemsOf(value);
    if (ids.length > 0 && ids.every(isValidId)) tags.after.push(...ids);
    else refuse(`does not list ids. Write after:a,b. ${AS_PROSE}`);
  } else if (key === "scope" || key === "artifact") {
    takePaths(key, value, tags);
  } else {
    return false;
  }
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
  const items = list.normalize().replaceAll("`", "").match(LIST_ITEM) ?? [];
  return items.map((item) => item.trim().replace(/^(!?)["'“](.*)["'”]$/, "$1$2")).filter(Boolean);
}

import { parse as parseYaml } from "yaml";
import { mapSides, type Sides, type SplitConflicts } from "../../../lanes/git/merge-file.ts";
import { mergeInlineList } from "./inline-list.ts";
import { type KeyedLine, type LineRules, mergeKeyedLines } from "./keyed-lines.ts";
import { pickVersion, type Versions } from "./lists.ts";
import { addsDependencyTwice, canonicalForm, keyOfRequirement, mergeValues } from "./manifest-values.ts";

type MergeText = (texts: Sides<string>, split: SplitConflicts) => Promise<string | undefined>;

const ASSIGNMENT = /^\s*("[^"]*"|'[^']*'|[\w.@/-]+)\s*[=:]/;
const LIST_ITEM = /^\s*(?:- )?["']([^"]*)["'],?\s*$/;

/** A manifest with one dependency on each line. `keyOf` answers nothing for any other line. */
const lineByLine =
  (keyOf: (line: string) => string | undefined): MergeText =>
  async (texts, split) =>
    mergeKeyedLines(await split(texts), {
      parse(lines) {
        const keyed = lines.map((text) => ({ text, key: keyOf(text.replace(/(^|\s)(#|\/\/).*/, "").trim()) }));
        const isKnown = ({ text, key }: KeyedLine) => key !== undefined || /^\s*($|#|\/\/|require \($|\)$)/.test(text);
        return keyed.every(isKnown) ? keyed : undefined;
      },
    });

const MANIFESTS: [RegExp, MergeText][] = [
  [/(^|\/)(package|composer|deno|jsr)\.json$/, mergeJson],
  [
    /(^|\/)(Cargo\.toml|pyproject\.toml|Pipfile|libs\.versions\.toml)$/,
    async (texts, split) => mergeParsed(texts, split, (await import("smol-toml")).parse),
  ],
  [
    /(^|\/)(pnpm-workspace|pubspec)\.yaml$/,
    (texts, split) => mergeParsed(texts, split, (text) => parseYaml(text) ?? {}),
  ],
  [
    /(^|\/)((requirements|constraints)[\w.-]*|[\w.-]+requirements|requirements\/[\w.-]+)\.(txt|in)$/,
    lineByLine((line) => (/^\w.*(?<!\\)$/.test(line) ? keyOfRequirement(line) : undefined)),
  ],
  [/(^|\/)go\.mod$/, lineByLine((line) => /^(?:require )?(\S+) v\S+$/.exec(line)?.[1])],
  // It lists checksums and pins nothing, so the lines of both sides are all that `go mod tidy` would need.
  [/(^|\/)go(\.work)?\.sum$/, lineByLine((line) => /^(\S+ \S+) h1:/.exec(line)?.[1])],
  [/(^|\/)Gemfile$/, lineByLine((line) => /^gem ["']([\w.-]+)["'](?!.*[,\\]$)/.exec(line)?.[1])],
];

/** How this file is merged by key, if it is a manifest. */
export const findManifestMerge = (path: string): MergeText | undefined =>
  MANIFESTS.find(([name]) => name.test(path))?.[1];

async function mergeJson(texts: Sides<string>, split: SplitConflicts): Promise<string | undefined> {
  const parse = (text: string): unknown => JSON.parse(text || "{}");
  const write = (value: unknown) => `${JSON.stringify(value, null, /^[ \t]+/m.exec(texts.ours)?.[0])}\n`;
  const expected = mergeMeanings(texts, parse);
  if (expected === undefined) return undefined;
  if (write(parse(texts.ours)) === texts.ours) return write(expected);
  // A file that was laid out by hand keeps its layout. The commas follow from the lines, so they are put back last.
  const withCommas = (text: string) => text.replace(/(?<=[^\s[{:])(?=\n\s*[^\s\]}])/g, ",");
  const withoutCommas = mapSides(texts, (text) => text.replace(/,$/gm, ""));
  const merged = await mergeParsed(withoutCommas, split, (text) => parse(withCommas(text)));
  return merged && withCommas(merged);
}

/** Merges line by line, which keeps comments and layout, and accepts the text only if it means what both sides meant. */
async function mergeParsed(
  texts: Sides<string>,
  split: SplitConflicts,
  parse: (text: string) => unknown,
): Promise<string | undefined> {
  const expected = mergeMeanings(texts, parse);
  if (expected === undefined) return undefined;
  const chunks = await split(texts);
  return [false, true]
    .map((isTheirsFirst) => mergeKeyedLines(chunks, { ...ASSIGNMENTS, isTheirsFirst }))
    .flatMap((text) => (text ? [text, text.replace(/^(\s*".*")(?=\n\s*")/gm, "$1,")] : []))
    .find((text) => canonicalForm(tryToParse(text, parse)) === canonicalForm(expected));
}

function mergeMeanings(texts: Sides<string>, parse: (text: string) => unknown): unknown {
  const values = mapSides(texts, (text) => tryToParse(text, parse));
  const isInDoubt = Object.values(values).includes(undefined) || addsDependencyTwice(values);
  return isInDoubt ? undefined : pickVersion(values, mergeValues);
}

function tryToParse(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

const ASSIGNMENTS: LineRules = {
  parse(lines) {
    let section: string | undefined;
    return lines.map((text) => {
      if (/^\[.*\]/.test(text)) section = text;
      const item = LIST_ITEM.exec(text)?.[1];
      const key = ASSIGNMENT.exec(text)?.[1]?.replace(/["']/g, "") ?? (item && keyOfRequirement(item));
      return { text, key, section: text.trim() ? section : undefined };
    });
  },
  mergeLine: (versions: Versions<string>) =>
    mergeInlineList(versions, (item) => keyOfRequirement(item.replace(/^["']|["']$/g, ""))),
};

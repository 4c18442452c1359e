import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";
import { mergeLists, sortsBefore, type Versions } from "./lists.ts";

type Entry = [key: string, value: unknown];

const DEPENDENCY_TABLE = /dependencies$|^require(-dev)?$|packages$/i;
const REQUIREMENT = /^([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?\s*(?:[<>=!~@(][^;]*)?(;.*)?$/;

/** A Python requirement's package and markers, so that two versions of one package conflict. Other text is its own key. */
export function keyOfRequirement(text: string): string {
  const [, name, markers = ""] = REQUIREMENT.exec(text) ?? [];
  return name ? `${name.toLowerCase().replace(/[-_.]+/g, "-")}${markers}` : text;
}

const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

const isTextList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

/** Merges two parsed manifests, or parts of them, that both sides changed. Nothing if they changed the same value. */
export function mergeValues({ base, ours, theirs }: Versions<unknown>): unknown {
  if (isTextList(ours) && isTextList(theirs) && (base === undefined || isTextList(base)))
    return mergeLists({ base: base ?? [], ours, theirs }, { keyOf: keyOfRequirement, isBefore: sortsBefore });
  if (!isTable(ours) || !isTable(theirs) || (base !== undefined && !isTable(base))) return undefined;
  const entries = mergeLists<Entry>(
    { base: Object.entries(base ?? {}), ours: Object.entries(ours), theirs: Object.entries(theirs) },
    {
      keyOf: ([key]) => key,
      isBefore: ([a], [b]) => sortsBefore(a, b),
      mergeItem(entry) {
        const value = mergeValues({ base: entry.base?.[1], ours: entry.ours[1], theirs: entry.theirs[1] });
        return value === undefined ? undefined : [entry.ours[0], value];
      },
    },
  );
  return entries && Object.fromEntries(entries);
}

/** Whether the two sides add one package to different tables, such as `dependencies` and `devDependencies`. */
export function addsDependencyTwice(manifests: Sides<unknown>): boolean {
  const { base, ours, theirs } = mapSides(manifests, (manifest) =>
    Object.entries(isTable(manifest) ? manifest : {}).flatMap(([table, packages]) =>
      DEPENDENCY_TABLE.test(table) && isTable(packages) ? Object.keys(packages).map((name) => ({ table, name })) : [],
    ),
  );
  const old = new Set(base.map(({ name }) => name));
  const own = new Map(ours.map(({ table, name }) => [name, table]));
  return theirs.some(({ table, name }) => !old.has(name) && (own.get(name) ?? table) !== table);
}

/** The same for two manifests that differ only in the order of their keys and lists. */
export function canonicalForm(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalForm).sort()}]`;
  if (!isTable(value)) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}:${canonicalForm(inner)}`)
    .sort()}}`;
}

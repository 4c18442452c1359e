import { isDeepStrictEqual } from "node:util";
import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";

/** One item on each side. The base lacks it if both sides added it. */
export type Versions<Item> = Omit<Sides<Item>, "base"> & { base?: Item };

export interface ListRules<Item> {
  keyOf(item: Item): string;
  /** For an item that the two sides changed differently. Without it, or with no answer, that is a conflict. */
  mergeItem?(versions: Versions<Item>): Item | undefined;
  /** Of two items that were added at one place, whether theirs goes first. By default ours does. */
  isBefore?(theirs: Item, ours: Item): boolean;
}

/** The order in which npm sorts dependencies. It keeps a sorted list sorted, and does no harm to another. */
export const sortsBefore = (a: string, b: string): boolean => a.localeCompare(b, "en") < 0;

/** The version of the side that changed it, or else what `merge` makes of the two. */
export function pickVersion<Item>(versions: Versions<Item>, merge?: ListRules<Item>["mergeItem"]): Item | undefined {
  const { base, ours, theirs } = versions;
  if (isDeepStrictEqual(ours, theirs) || isDeepStrictEqual(base, theirs)) return ours;
  return isDeepStrictEqual(base, ours) ? theirs : merge?.(versions);
}

/** A three-way merge of a list whose items have keys. Nothing if there is any doubt. */
export function mergeLists<Item>(sides: Sides<Item[]>, rules: ListRules<Item>): Item[] | undefined {
  const keyed = mapSides(sides, (items) => indexByKey(items, rules.keyOf));
  if (isInDoubt(keyed)) return undefined;
  const { base, ours, theirs } = keyed;
  const additions = additionsByAnchor(keyed);
  const merged: Item[] = [];
  let waiting = additions.get(undefined) ?? [];
  for (const [key, own] of ours) {
    const other = theirs.get(key);
    if (other === undefined && !base.has(key)) {
      const later = waiting.findIndex((item) => !rules.isBefore?.(item, own));
      merged.push(...waiting.splice(0, later < 0 ? waiting.length : later), own);
      continue;
    }
    merged.push(...waiting);
    waiting = additions.get(key) ?? [];
    if (other === undefined) continue;
    const item = pickVersion({ base: base.get(key), ours: own, theirs: other }, rules.mergeItem);
    if (item === undefined) return undefined;
    merged.push(item);
  }
  return [...merged, ...waiting];
}

/** Items with the same key are told apart by their order. */
function indexByKey<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item> {
  const counts = new Map<string, number>();
  return new Map(
    items.map((item) => {
      const key = keyOf(item);
      counts.set(key, (counts.get(key) ?? 0) + 1);
      return [`${counts.get(key)} ${key}`, item];
    }),
  );
}

/** An item that one side removed must be untouched on the other. If both removed it, each may have renamed it. */
function isInDoubt<Item>({ base, ours, theirs }: Sides<Map<string, Item>>): boolean {
  const shared = (order: Map<string, Item>, other: Map<string, Item>) =>
    [...order.keys()].filter((key) => other.has(key));
  const isReordered = !isDeepStrictEqual(shared(base, theirs), shared(theirs, base));
  const isRemovalContested = ([key, item]: [string, Item]) =>
    !(ours.has(key) && theirs.has(key)) && !isDeepStrictEqual(ours.get(key) ?? theirs.get(key), item);
  return isReordered || [...base].some(isRemovalContested);
}

/** What only their side added, by the key of the nearest item before it that our side has too. */
function additionsByAnchor<Item>({ base, ours, theirs }: Sides<Map<string, Item>>): Map<string | undefined, Item[]> {
  let run: Item[] = [];
  const additions = new Map<string | undefined, Item[]>([[undefined, run]]);
  for (const [key, item] of theirs) {
    if (ours.has(key)) {
      run = [];
      additions.set(key, run);
    } else if (!base.has(key)) run.push(item);
  }
  return additions;
}

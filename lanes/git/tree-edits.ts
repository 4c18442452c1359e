import { type Listing, MODES, type Objects } from "./objects.ts";

/** The tree with the contents of one file replaced. A file that it lacks is added, in a folder that it has. */
export async function withFile(objects: Objects, tree: string, path: string, blob: string): Promise<string> {
  const [first = "", ...rest] = path.split("/");
  const name = Buffer.from(first).toString("latin1");
  const listing = await objects.listing(tree);
  const old = listing.get(name);
  if (rest.length === 0) listing.set(name, { mode: old?.mode ?? MODES.file, oid: blob });
  else if (old) listing.set(name, { ...old, oid: await withFile(objects, old.oid, rest.join("/"), blob) });
  return objects.writeTree(listing);
}

/**
 * Joins two changes to `base` that touch nothing in common, which spares most landings a process. Wherever git's merge
 * has something to decide, a rename included, both sides have changed one entry, and this gives nothing.
 */
export async function mergeDisjoint(
  objects: Objects,
  base: string,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const [before, joined, after] = await Promise.all([
    objects.listing(base),
    objects.listing(ours),
    objects.listing(theirs),
  ]);
  const isAsBefore = (side: Listing, name: string): boolean =>
    side.get(name)?.oid === before.get(name)?.oid && side.get(name)?.mode === before.get(name)?.mode;
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    if (isAsBefore(after, name)) continue;
    let entry = after.get(name);
    if (!isAsBefore(joined, name)) {
      const [old, own] = [before.get(name), joined.get(name)];
      if (old?.mode !== MODES.folder || own?.mode !== MODES.folder || entry?.mode !== MODES.folder) return undefined;
      const oid = await mergeDisjoint(objects, old.oid, own.oid, entry.oid);
      if (!oid) return undefined;
      entry = { mode: MODES.folder, oid };
    }
    if (entry) joined.set(name, entry);
    else joined.delete(name);
  }
  // git keeps no empty folder.
  return joined.size > 0 ? objects.writeTree(joined) : undefined;
}

import { type FileChange, MODES, type Objects, type TreeListing } from "./objects.ts";

/** Returns the tree with one file's contents replaced. A missing file is added, provided that its folder exists. */
export async function replaceFileInTree(objects: Objects, tree: string, path: string, blob: string): Promise<string> {
  const [first = "", ...rest] = path.split("/");
  const name = Buffer.from(first).toString("latin1");
  const listing = await objects.listing(tree);
  const old = listing.get(name);
  if (rest.length === 0) listing.set(name, { mode: old?.mode ?? MODES.file, oid: blob });
  else if (old) listing.set(name, { ...old, oid: await replaceFileInTree(objects, old.oid, rest.join("/"), blob) });
  return objects.writeTree(listing);
}

/**
 * Merges two changes to `base` that touch no entry in common, which saves most landings a git process. Returns
 * `undefined` if both sides changed the same entry, which covers every case that needs git's merge, renames included.
 */
export async function mergeDisjoint(
  objects: Objects,
  base: string | undefined,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const [before, merged, after] = await Promise.all([
    base ? objects.listing(base) : (new Map() as TreeListing),
    objects.listing(ours),
    objects.listing(theirs),
  ]);
  const isUnchanged = (side: TreeListing, name: string): boolean =>
    side.get(name)?.oid === before.get(name)?.oid && side.get(name)?.mode === before.get(name)?.mode;
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    if (isUnchanged(after, name)) continue;
    let entry = after.get(name);
    if (!isUnchanged(merged, name)) {
      const old = before.get(name);
      const own = merged.get(name);
      if ((old && old.mode !== MODES.folder) || own?.mode !== MODES.folder || entry?.mode !== MODES.folder)
        return undefined;
      const oid = await mergeDisjoint(objects, old?.oid, own.oid, entry.oid);
      if (!oid) return undefined;
      entry = { mode: MODES.folder, oid };
    }
    if (entry) merged.set(name, entry);
    else merged.delete(name);
  }
  // git keeps no empty folder.
  return merged.size > 0 ? objects.writeTree(merged) : undefined;
}

/** The tree with these files set or removed. Folders are made and dropped as needed. */
export async function applyChanges(objects: Objects, tree: string | undefined, changes: FileChange[]): Promise<string> {
  const listing: TreeListing = tree ? await objects.listing(tree) : new Map();
  const below = new Map<string, FileChange[]>();
  for (const change of changes) {
    const [first = "", ...rest] = change.path.split("/");
    const name = Buffer.from(first).toString("latin1");
    if (rest.length > 0) below.set(name, [...(below.get(name) ?? []), { ...change, path: rest.join("/") }]);
    else if (change.after) listing.set(name, change.after);
    else listing.delete(name);
  }
  const empty = await objects.writeTree(new Map());
  for (const [name, inner] of below) {
    const old = listing.get(name);
    const oid = await applyChanges(objects, old?.mode === MODES.folder ? old.oid : undefined, inner);
    if (oid !== empty) listing.set(name, { mode: MODES.folder, oid });
    else if (old?.mode === MODES.folder) listing.delete(name);
  }
  return objects.writeTree(listing);
}

import type { FileChange } from "../../../lanes/git/objects.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { folderOf } from "../../../lanes/git/tree.ts";
import type { Violation } from "../contract.ts";

const LEAVES =
  "leads out of the repository, into .git or in a circle. Link to a file inside it by a relative path, or copy the file.";
const NESTED =
  "is a git repository inside this one, and its files would not land. Remove its .git folder, or the whole of it.";

/** New links that leave the tree, and new nested repositories. */
export async function strayLinks(changes: FileChange[], before: Tree, after: Tree): Promise<Violation[]> {
  const findings: Violation[] = [];
  const links = new Set<string>();
  for (const { path, before: old, after: now } of changes) {
    if (now?.mode === MODES.submodule && old?.mode !== MODES.submodule) {
      findings.push({ rule: "nested-repository", path, message: NESTED });
    }
    if (now?.mode !== MODES.link) continue;
    links.add(path);
    // An old link can lead out through a new one. Those near it are looked at: finding all would list the whole tree.
    for (let folder = path; folder !== ""; ) {
      folder = folderOf(folder);
      for (const { name, mode } of (await after.entries(folder)).values()) {
        if (mode === MODES.link) links.add(folder ? `${folder}/${name}` : name);
      }
    }
  }
  const changed = new Set(changes.map(({ path }) => path));
  for (const path of links) {
    if ((await after.follow(path)).target !== undefined) continue;
    const alreadyLeft = !changed.has(path) && (await before.follow(path)).target === undefined;
    if (!alreadyLeft) findings.push({ rule: "link", path, message: `is a link that ${LEAVES}` });
  }
  return findings;
}

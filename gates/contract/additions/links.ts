import type { FileChange } from "../../../lanes/git/objects.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { folderOf } from "../../../lanes/git/tree.ts";
import type { Violation } from "../contract.ts";

const BAD_LINK =
  "leads out of the repository, into .git or into a loop. Link to a file inside it by a relative path, or copy the file.";
const NESTED_REPOSITORY =
  "is a git repository inside this one, and its files would not land. Remove its .git folder, or the whole folder.";

/** Refuses new symbolic links that lead out of the tree, and new nested repositories. */
export async function checkLinks(changes: FileChange[], before: Tree, after: Tree): Promise<Violation[]> {
  const violations: Violation[] = [];
  const links = new Set<string>();
  for (const { path, before: old, after: now } of changes) {
    if (now?.mode === MODES.submodule && old?.mode !== MODES.submodule) {
      violations.push({ rule: "nested-repository", path, message: NESTED_REPOSITORY });
    }
    if (now?.mode !== MODES.link) continue;
    links.add(path);
    // A new link can redirect an old one out of the tree. Only links in this folder and its parents are checked,
    // because finding them all would mean listing the whole tree.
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
    const wasAlreadyBad = !changed.has(path) && (await before.follow(path)).target === undefined;
    if (!wasAlreadyBad) violations.push({ rule: "link", path, message: `is a link that ${BAD_LINK}` });
  }
  return violations;
}

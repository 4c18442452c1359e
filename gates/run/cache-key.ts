import { createScopeMatcher } from "../../backlog/scope.ts";
import { digest } from "../../common/digest.ts";
import type { Gate } from "../../config/config.ts";
import { MODES, type Objects } from "../../lanes/git/objects.ts";

/** For each gate that ignores paths, the last digest of every folder. Most folders are the same in the next tree. */
const views = new WeakMap<Gate, Map<string, { tree: string; view: string }>>();

/** For each gate, a digest of everything that can decide it on this commit. `surroundings` is the part outside the tree. */
export async function cacheKeys(
  objects: Objects,
  commit: string,
  gates: Gate[],
  surroundings: unknown,
): Promise<Map<Gate, string>> {
  const tree = await objects.treeOf(commit);
  const around = digest(surroundings);
  const keys = new Map<Gate, string>();
  for (const gate of gates) {
    const { run, junit, ignores, timeout } = gate;
    const seen = ignores.length > 0 ? [await viewOf(objects, tree, gate), ignores] : tree;
    keys.set(gate, digest(seen, run, junit, timeout, around));
  }
  return keys;
}

/** A digest of the tree without the paths that the gate ignores. */
function viewOf(objects: Objects, top: string, gate: Gate): Promise<string> {
  const isIgnored = createScopeMatcher(gate.ignores);
  const known = views.get(gate) ?? new Map();
  views.set(gate, known);
  const visit = async (tree: string, folder: string): Promise<string> => {
    const last = known.get(folder);
    if (last?.tree === tree) return last.view;
    const seen: string[][] = [];
    for (const { name, mode, oid } of await objects.entries(tree)) {
      const content = mode === MODES.folder ? await visit(oid, `${folder}${name}/`) : !isIgnored(folder + name) && oid;
      if (content) seen.push([name, mode, content]);
    }
    const view = seen.length > 0 ? digest(seen) : "";
    known.set(folder, { tree, view });
    return view;
  };
  return visit(top, "");
}

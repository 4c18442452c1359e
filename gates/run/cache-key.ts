import { inScope } from "../../backlog/scope.ts";
import { digest } from "../../common/digest.ts";
import type { Gate } from "../../config/config.ts";
import { MODES, type Objects } from "../../lanes/git/objects.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import { copiedFingerprint } from "../../lanes/workspace/copied-files.ts";

/** For each gate that ignores paths, its last view of every folder: one tree differs from the next in few of them. */
const views = new WeakMap<Gate, Map<string, { tree: string; view: string }>>();

/** Gives each gate a key for everything that can decide it on this commit. A pass is remembered under that key. */
export async function gateKeys(workshop: Workshop, commit: string, gates: Gate[]): Promise<Map<Gate, string>> {
  const { config, clone } = workshop;
  const tree = await clone.objects.treeOf(commit);
  const surroundings = [config.setup, copiedFingerprint(workshop)];
  const keys = new Map<Gate, string>();
  for (const gate of gates) {
    const { run, ignores, timeout } = gate;
    const seen = ignores.length > 0 ? [await viewOf(clone.objects, tree, gate), ignores] : tree;
    keys.set(gate, digest(seen, run, timeout, surroundings));
  }
  return keys;
}

/** A digest of the tree without the paths that the gate ignores. */
function viewOf(objects: Objects, top: string, gate: Gate): Promise<string> {
  const isIgnored = inScope(gate.ignores);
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

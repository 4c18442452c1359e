import { inScope } from "../backlog/scope.ts";
import type { Gate } from "../config/config.ts";
import { digest } from "../config/digest.ts";
import { copiedFingerprint } from "../lanes/copied-files.ts";
import type { Workshop } from "../lanes/workshop.ts";

/** Gives each gate a key for everything that can decide it on this commit. A pass is remembered under that key. */
export async function gateKeys(workshop: Workshop, commit: string, gates: Gate[]): Promise<Map<Gate, string>> {
  const { config, clone } = workshop;
  const tree = await clone.objects.treeOf(commit);
  const surroundings = [config.setup, copiedFingerprint(workshop)];
  const files = gates.some(({ ignores }) => ignores.length > 0)
    ? await clone.git.fields(["ls-tree", "-r", "-z", tree])
    : [];
  const keyOf = ({ run, ignores, timeout }: Gate): string => {
    if (ignores.length === 0) return digest(tree, run, timeout, surroundings);
    const isIgnored = inScope(ignores);
    const seen = files.filter((entry) => !isIgnored(entry.slice(entry.indexOf("\t") + 1)));
    return digest(seen, run, timeout, ignores, surroundings);
  };
  return new Map(gates.map((gate) => [gate, keyOf(gate)]));
}

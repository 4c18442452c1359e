import { factsOf } from "./facts.ts";
import { readLockfile } from "./read.ts";

/** Each package's version with its sources, hashes and scripts, as a reviewer is told them. Nothing if the file cannot be read. */
export async function listLockedPackages(path: string, text: string): Promise<Set<string> | undefined> {
  try {
    const { entries } = await readLockfile(path, text);
    const pins = entries.flatMap((entry) =>
      factsOf(entry).flatMap(({ kind, exact }) => (kind === "detail" ? [] : `${entry.name} ${entry.version} ${exact}`)),
    );
    return new Set(pins);
  } catch {
    // Each parser has its own errors, and after any of them the conflict is the builder's.
    return undefined;
  }
}

import { posix } from "node:path";
import { ATTRIBUTES_FILE, readAttributes } from "../../lanes/git/attributes.ts";
import type { FileChange } from "../../lanes/git/objects.ts";
import { isNamedAsLockfile } from "../lockfiles/read.ts";
import type { ReviewRequest } from "./request.ts";

/** The changed files that count as generated. Only the base has a say, since the builder wrote the rest. */
export async function findGenerated(request: ReviewRequest, changes: FileChange[]): Promise<Set<string>> {
  const sources = changes.filter(({ path }) => !isNamedAsLockfile(path));
  const paths = sources.map(({ path }) => path);
  const attributes = await readAttributes(request, request.base, paths, ["linguist-generated", "diff", "binary"]);
  const marked = new Set(paths.filter((path) => marksAsGenerated(attributes.get(path) ?? {})));
  // With nothing else changed, there is nothing that they could have been generated from.
  if (marked.size === changes.length) return new Set();
  const wanted = new Set(
    request.reasons.flatMap(({ kind, critical, path }) => (critical || kind !== "zone" ? path : [])),
  );
  // To put a new file where a pattern matches it would be to call it generated.
  const generated = sources.filter(({ path, before }) => before && marked.has(path) && !wanted.has(path));
  return new Set(generated.map(({ path }) => path).filter((path) => posix.basename(path) !== ATTRIBUTES_FILE));
}

function marksAsGenerated({ "linguist-generated": generated, diff, binary }: Record<string, string>): boolean {
  // `binary` implies `-diff`, but is set for line endings too, and any builder may add it.
  if (generated === undefined) return diff === "unset" && binary !== "set";
  return generated === "set" || generated === "true";
}

import picomatch from "picomatch";

const WILDCARD = /[*?{}[\]()]/;
// Without the `s` flag, a file name with a line break in it would slip past `**`.
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: "s" };

/** Tests paths, given from the repository's root, against globs. `!glob` subtracts from what the others cover. */
export function createScopeMatcher(globs: string[]): (path: string) => boolean {
  const included = picomatch(includedGlobs(globs).flatMap(expandGlob), OPTIONS);
  const excluded = picomatch(excludedGlobs(globs).flatMap(expandGlob), OPTIONS);
  return (path) => {
    const name = path.normalize();
    return included(name) && !excluded(name);
  };
}

/** Whether some path may lie in both scopes. In doubt it says yes, which only costs some parallelism. */
export function scopesOverlap(a: string[], b: string[]): boolean {
  const removed = excludedGlobs([...a, ...b]).map((glob) => glob.replace(/\/(\*\*)?$/, ""));
  const remaining = (globs: string[]): string[] =>
    includedGlobs(globs).filter((glob) => !removed.some((path) => `${glob}/`.startsWith(`${path}/`)));
  const others = remaining(b);
  return remaining(a).some((glob) => others.some((other) => mayOverlap(glob, other)));
}

const isExclusion = (glob: string): boolean => glob.startsWith("!");
const includedGlobs = (globs: string[]): string[] =>
  globs.filter((glob) => glob && !isExclusion(glob)).map(normalizeGlob);
const excludedGlobs = (globs: string[]): string[] =>
  globs.filter(isExclusion).map((glob) => normalizeGlob(glob.slice(1)));

function normalizeGlob(glob: string): string {
  return glob.normalize().replace(/^(\.?\/)+|^\.$/, "") || "**";
}

/** A glob also covers everything under it, unless its last part has a `*`: `src/*` stays one level deep. */
const namesFolder = (glob: string): boolean => !glob.slice(glob.lastIndexOf("/") + 1).includes("*");

function expandGlob(glob: string): string[] {
  const path = glob.replace(/\/$/, "");
  // Web frameworks name folders `[id]` and `(auth)`, which a glob would read as a character class and a group.
  const spellings = [...new Set([path, path.replace(/(?<!\\)[[\]()]/g, "\\$&")])];
  return namesFolder(glob) ? spellings.flatMap((name) => [name, `${name}/**`]) : spellings;
}

/** Compares only the literal text before the first wildcard and after the last. */
function mayOverlap(a: string, b: string): boolean {
  const first = literalEnds(a);
  const second = literalEnds(b);
  return (
    (first.head.startsWith(second.head) || second.head.startsWith(first.head)) &&
    (first.tail.endsWith(second.tail) || second.tail.endsWith(first.tail))
  );
}

function literalEnds(glob: string): { head: string; tail: string } {
  const parts = glob.replace(/\/$/, "").split(WILDCARD);
  const head = parts[0] ?? "";
  const tail = parts.at(-1) ?? "";
  const namesFile = /[^/]\.\w+$/.test(glob);
  return { head: parts.length > 1 ? head : `${head}/`, tail: namesFile || !namesFolder(glob) ? tail : "" };
}

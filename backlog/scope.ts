import picomatch from "picomatch";

const WILDCARD = /[*?{}[\]()]/;
// Without the `s` flag, a file name with a line break in it would slip past `**`.
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: "s" };

/** Tests paths, given from the repository's root, against globs. `!glob` subtracts from what the others cover. */
export function inScope(globs: string[]): (path: string) => boolean {
  const included = picomatch(additions(globs).flatMap(patternsOf), OPTIONS);
  const excluded = picomatch(subtractions(globs).flatMap(patternsOf), OPTIONS);
  return (path) => {
    const name = path.normalize();
    return included(name) && !excluded(name);
  };
}

/** Whether some path may lie in both scopes. It errs towards yes, which costs only some parallelism. */
export function scopesOverlap(a: string[], b: string[]): boolean {
  const removed = subtractions([...a, ...b]).map((glob) => glob.replace(/\/(\*\*)?$/, ""));
  const live = (globs: string[]): string[] =>
    additions(globs).filter((glob) => !removed.some((path) => `${glob}/`.startsWith(`${path}/`)));
  const others = live(b);
  return live(a).some((glob) => others.some((other) => mayMeet(glob, other)));
}

const isSubtraction = (glob: string): boolean => glob.startsWith("!");
const additions = (globs: string[]): string[] => globs.filter((glob) => glob && !isSubtraction(glob)).map(fromRoot);
const subtractions = (globs: string[]): string[] => globs.filter(isSubtraction).map((glob) => fromRoot(glob.slice(1)));

function fromRoot(glob: string): string {
  return glob.normalize().replace(/^(\.?\/)+|^\.$/, "") || "**";
}

/** A name covers what is under it, unless it ends in a wildcard: `src/*` stays one level deep. */
const namesFolder = (glob: string): boolean => !glob.slice(glob.lastIndexOf("/") + 1).includes("*");

function patternsOf(glob: string): string[] {
  const path = glob.replace(/\/$/, "");
  // Routers name folders `[id]` and `(auth)`, which a glob would read as a class and a group.
  const spellings = [...new Set([path, path.replace(/(?<!\\)[[\]()]/g, "\\$&")])];
  return namesFolder(glob) ? spellings.flatMap((name) => [name, `${name}/**`]) : spellings;
}

/** Compares the fixed text before the first wildcard and after the last. */
function mayMeet(a: string, b: string): boolean {
  const [first, second] = [fixedEnds(a), fixedEnds(b)];
  return (
    (first.head.startsWith(second.head) || second.head.startsWith(first.head)) &&
    (first.tail.endsWith(second.tail) || second.tail.endsWith(first.tail))
  );
}

function fixedEnds(glob: string): { head: string; tail: string } {
  const parts = glob.replace(/\/$/, "").split(WILDCARD);
  const [head = "", tail = ""] = [parts[0], parts.at(-1)];
  const namesFile = /[^/]\.\w+$/.test(glob);
  return { head: parts.length > 1 ? head : `${head}/`, tail: namesFile || !namesFolder(glob) ? tail : "" };
}

import { isAbsolute, posix } from "node:path";
import { withAncestors } from "../../common/relative-paths.ts";
import type { LeftOut } from "../../ledger/events/task.ts";
import { find, writtenAfter } from "./find.ts";
import type { WarmWorktree } from "./warm-worktree.ts";
import { cacheMatcher } from "./workspace.ts";
import type { Snapshot } from "./worktree.ts";

const PARTS_NAMED_MAX = 5;

/** What a builder or job wrote that is not in its snapshot, by file or by whole folder, with the reason. */
export async function findLeftOut({ worktree, stamp }: WarmWorktree, snapshot: Snapshot): Promise<LeftOut[]> {
  const tooLarge = snapshot.tooLarge.map(({ path, bytes }): LeftOut => {
    return { path, cause: "too-large", reason: `it is ${Math.round(bytes / 2 ** 20)} MB, which is too large to keep` };
  });
  const roots = stamp.installation?.roots ?? [];
  const submodules = roots.length > 0 ? await worktree.listSubmodules(snapshot.tree) : [];
  const entries = new Set([...snapshot.untracked, ...submodules]);
  for (const { path } of tooLarge) for (const entry of withAncestors(path)) entries.delete(entry);
  // A folder that cannot be read is named as a whole.
  const files = await find(
    worktree.folder,
    [...entries],
    [...writtenAfter(worktree.markerFile), "!", "-type", "d"],
  ).catch(() => [...entries]);
  const filesOf = new Map<string, string[]>();
  for (const file of files) {
    const entry = withAncestors(file).find((path) => entries.has(path));
    if (entry && !filesOf.get(entry)?.push(file)) filesOf.set(entry, [file]);
  }
  if (filesOf.size === 0) return tooLarge;

  const inSubmodule = (path: string) => submodules.includes(path);
  const rules = await worktree.explainIgnored(
    [...filesOf].flatMap(([entry, [file = entry]]) => (inSubmodule(entry) ? [] : file)),
  );
  const isCache = cacheMatcher(stamp.keep ?? []);
  const isUnder = (folders: string[], file: string) => withAncestors(file).some((path) => folders.includes(path));
  const copied = (stamp.copy ?? []).map((path) => posix.join(path, "."));
  const explain = (entry: string, file: string): Omit<LeftOut, "path"> => {
    if (inSubmodule(entry)) return { cause: "submodule", reason: "it is in a submodule, which is another repository" };
    if (isUnder(copied, file)) return { cause: "copied", reason: "it is under `copy`, which never lands" };
    if (isUnder(roots, file)) return { cause: "installed", reason: "`setup` makes it" };
    if (isCache(entry)) return { cause: "cache", reason: "it is a cache under `keep`" };
    const { source = "/", line, pattern } = rules.get(file) ?? {};
    const where = isAbsolute(source) ? "your own git excludes" : `${source}:${line}`;
    return { cause: "ignored", reason: `git ignores it (\`${pattern}\` in ${where})` };
  };
  const leftOut = [...filesOf].flatMap(([entry, written]) => {
    const [file = entry] = written;
    const why = explain(entry, file);
    const paths = entry === file ? [entry] : why.cause === "installed" ? nameParts(entry, written) : [`${entry}/`];
    return paths.map((path) => ({ path, ...why }));
  });
  return [...tooLarge, ...leftOut];
}

/** The entries of a folder that hold these files, so that an edit to one package stands out from a test runner's cache. */
function nameParts(folder: string, files: string[]): string[] {
  const parts = new Set(files.map((file) => `${folder}/${file.slice(folder.length + 1).replace(/\/.*/s, "/")}`));
  return parts.size <= PARTS_NAMED_MAX ? [...parts] : [`${folder}/`];
}

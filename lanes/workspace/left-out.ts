import { isAbsolute, posix } from "node:path";
import type { LeftOut } from "../../ledger/events/task.ts";
import { find, writtenAfter } from "./find.ts";
import { ancestorsOf } from "./setup-inputs.ts";
import type { WarmWorktree } from "./warm-worktree.ts";
import { cacheMatcher } from "./workspace.ts";
import type { Snapshot } from "./worktree.ts";

/** What a builder or job wrote that is not in its snapshot, by file or by whole folder, with the reason. */
export async function findLeftOut({ worktree, stamp }: WarmWorktree, snapshot: Snapshot): Promise<LeftOut[]> {
  const tooLarge = snapshot.tooLarge.map(({ path, bytes }): LeftOut => {
    return { path, cause: "too-large", reason: `it is ${Math.round(bytes / 2 ** 20)} MB, which is too large to keep` };
  });
  const roots = stamp.installation?.roots ?? [];
  const submodules = roots.length > 0 ? await worktree.listSubmodules(snapshot.tree) : [];
  const entries = new Set([...snapshot.untracked, ...submodules]);
  for (const { path } of tooLarge) for (const entry of [path, ...ancestorsOf(path)]) entries.delete(entry);
  // A folder that cannot be read is named as a whole.
  const files = await find(
    worktree.folder,
    [...entries],
    [...writtenAfter(worktree.markerFile), "!", "-type", "d"],
  ).catch(() => [...entries]);
  const firstFileOf = new Map<string, string>();
  for (const file of files) {
    const entry = [file, ...ancestorsOf(file)].find((path) => entries.has(path));
    if (entry && !firstFileOf.has(entry)) firstFileOf.set(entry, file);
  }
  if (firstFileOf.size === 0) return tooLarge;

  const inSubmodule = (path: string) => submodules.includes(path);
  const rules = await worktree.explainIgnored(
    [...firstFileOf].flatMap(([entry, file]) => (inSubmodule(entry) ? [] : file)),
  );
  const isCache = cacheMatcher(stamp.keep ?? []);
  const isUnder = (folders: string[], file: string) =>
    [file, ...ancestorsOf(file)].some((path) => folders.includes(path));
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
  const leftOut = [...firstFileOf].map(([entry, file]) => ({
    path: entry === file ? entry : `${entry}/`,
    ...explain(entry, file),
  }));
  return [...tooLarge, ...leftOut];
}

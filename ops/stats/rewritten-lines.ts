import { parsePatch, type StructuredPatch } from "diff";
import type { SimpleGit } from "simple-git";

/** How many lines a commit added, and how many of those were changed or removed later. */
export type LineCounts = [added: number, rewritten: number];

/** Generated files, which would swamp the lines that a model wrote. */
const GENERATED = ["*.lock", "*.lockb", "*-lock.*", "go.sum", "*.snap", "*.min.*"];
/** Past this many files, naming them could overflow a command line. */
const NAMED_MAX = 200;

/**
 * Compares the lines that `commit` added with the branch as it was at `time`; `later` is a commit after that.
 * Moving a file or indenting a line rewrites nothing.
 */
export async function countRewrittenLines(
  git: SimpleGit,
  { commit, later, time, ignored }: { commit: string; later: string; time: number; ignored: string[] },
): Promise<LineCounts> {
  const diff = async (from: string, to: string, paths: string[]): Promise<StructuredPatch[]> =>
    parsePatch(await git.raw("diff-tree", "-r", "-U0", "-w", "--find-renames", from, to, "--", ...paths));
  const skipped = [...GENERATED.map((name) => `:!:${name}`), ...ignored.map((path) => `:(exclude,literal)${path}`)];
  const added = (await diff(`${commit}^`, commit, skipped))
    .map(({ newFileName, hunks }) => ({ path: pathOf(newFileName), hunks: hunks.filter((hunk) => hunk.newLines > 0) }))
    .filter(({ hunks }) => hunks.length > 0);
  if (added.length === 0) return [0, 0];

  const before = `--before=${new Date(time).toISOString()}`;
  const then = (await git.raw("rev-list", "-1", "--first-parent", before, later)).trim();
  const named = added.map(({ path }) => `:(literal)${path}`);
  let since = await diff(commit, then, named.length > NAMED_MAX ? [] : named);
  // A file that was moved looks deleted unless git may see where it went.
  if (since.some(({ newFileName }) => newFileName === "/dev/null")) since = await diff(commit, then, []);

  const changes = new Map(since.map(({ oldFileName, hunks }) => [pathOf(oldFileName), hunks]));
  const counts: LineCounts = [0, 0];
  for (const { path, hunks } of added) {
    for (const { newStart, newLines } of hunks) {
      counts[0] += newLines;
      for (const { oldStart, oldLines } of changes.get(path) ?? [])
        counts[1] += Math.max(0, Math.min(newStart + newLines, oldStart + oldLines) - Math.max(newStart, oldStart));
    }
  }
  return counts;
}

/** Without git's `a/` or `b/`. */
const pathOf = (name: string | undefined): string => name?.slice(2) ?? "";

import type { Git } from "../../lanes/git/git.ts";

/** Lines that are replaced by others. `oldAt` and `newAt` count the lines above it. */
export interface Hunk {
  oldAt: number;
  removed: number;
  newAt: number;
  added: number;
}

export const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

/** Compares two blobs. They have no path, so no attribute applies. */
export async function readHunks(git: Git, before: string, after: string): Promise<Hunk[]> {
  const flags = ["--text", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0"];
  const { stdout } = await git.run(["diff", ...flags, before, after], { env: { GIT_DIFF_OPTS: "" } });
  return linesOf(stdout).flatMap((row) => {
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(row);
    if (!header) return [];
    const [oldStart = 0, removed = 0, newStart = 0, added = 0] = header.slice(1).map((count) => Number(count ?? 1));
    return { oldAt: oldStart - Math.sign(removed), removed, newAt: newStart - Math.sign(added), added };
  });
}

export const addedLines = (hunks: Hunk[]): Set<number> =>
  new Set(hunks.flatMap(({ newAt, added }) => Array.from({ length: added }, (_, at) => newAt + at + 1)));

/** Where an old line is now. For one that is gone, that is where its replacement starts. */
export function followLine(hunks: Hunk[], line: number): number {
  const hunk = hunks.findLast(({ oldAt }) => oldAt < line);
  if (!hunk) return line;
  const below = line - hunk.oldAt - hunk.removed;
  return hunk.newAt + (below > 0 ? hunk.added + below : 1);
}

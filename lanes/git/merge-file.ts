import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { Git } from "./git.ts";

/** The three sides of a merge. Ours is the branch, and theirs is the change that joins it. */
export interface Sides<Value> {
  base: Value;
  ours: Value;
  theirs: Value;
}

/** Lines that merged cleanly, or the three sides of a conflict. */
export type Chunk = string[] | Sides<string[]>;
export type SplitConflicts = (texts: Sides<string>) => Promise<Chunk[]>;

/** Longer than any underline in the text itself. */
const MARKER_SIZE = 401;
const CONFLICT = new RegExp(
  `^${["<", "\\|", "=", ">"].map((sign) => `${sign}{${MARKER_SIZE}}[^\\n]*\\n`).join("([^]*?)")}`,
  "m",
);
/** git exits with the number of conflicts. */
const CONFLICT_COUNTS = Array.from({ length: 127 }, (_, count) => count + 1);

export const mapSides = <From, To>({ base, ours, theirs }: Sides<From>, map: (value: From) => To): Sides<To> => ({
  base: map(base),
  ours: map(ours),
  theirs: map(theirs),
});

/** What git's `union` driver makes of a file. */
export const mergeByUnion = (git: Git, texts: Sides<string>): Promise<string> => mergeFile(git, texts, ["--union"]);

/** What git makes of a file by default: where both sides changed it, both versions between markers. */
export const mergeWithMarkers = (git: Git, texts: Sides<string>): Promise<string> => mergeFile(git, texts, []);

/** Merges texts that end in a newline, and returns the clean parts and the conflicts in their order. */
export async function splitConflicts(git: Git, texts: Sides<string>): Promise<Chunk[]> {
  const merged = await mergeFile(git, texts, ["--diff3", `--marker-size=${MARKER_SIZE}`]);
  const parts = merged.split(CONFLICT).map((part) => part.split("\n").slice(0, -1));
  return parts.flatMap((lines, at): Chunk[] => {
    if (at % 4 === 0) return [lines];
    return at % 4 === 1 ? [{ ours: lines, base: parts[at + 1] ?? [], theirs: parts[at + 2] ?? [] }] : [];
  });
}

function mergeFile(git: Git, texts: Sides<string>, options: string[]): Promise<string> {
  return withEmptyFolder(async (folder) => {
    for (const [side, text] of Object.entries(texts)) writeFileSync(join(folder, side), text);
    const args = ["merge-file", "--stdout", ...options, "ours", "base", "theirs"];
    return (await git.run(args, { cwd: folder, okExitCodes: CONFLICT_COUNTS })).stdout;
  });
}

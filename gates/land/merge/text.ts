import type { Git } from "../../../lanes/git/git.ts";
import { mapSides, mergeByUnion, type Sides, splitConflicts } from "../../../lanes/git/merge-file.ts";
import type { Resolution } from "../../../ledger/events/task.ts";
import { crossesRelease, isChangelog, mergeChangelog } from "./changelog.ts";
import { mayHaveImports, mergeImports } from "./imports.ts";
import { findManifestMerge } from "./manifest.ts";

export interface ResolvedText {
  text: string;
  how: Resolution["how"];
  /** The text may keep a line that the change took out, so it is no longer the change that was checked. */
  altersChange?: boolean;
}

/** Resolves the conflicts in one text file, if code can. `driver` is the file's `merge` attribute. */
export async function resolveText(
  git: Git,
  path: string,
  texts: Sides<string>,
  driver?: string,
): Promise<ResolvedText | undefined> {
  const split = (sides: Sides<string>) => splitConflicts(git, sides);
  const isCrlf = Object.values(texts).every((text) => !/(?<!\r)\n/.test(text)) && texts.ours.includes("\r\n");
  const plain = mapSides(texts, (text) => (isCrlf ? text.replaceAll("\r\n", "\n") : text).replace(/[^\n]$/, "$&\n"));
  if (driver === "union") {
    const altersChange = (await split(plain)).some((chunk) => !Array.isArray(chunk) && chunk.base.length > 0);
    return { text: await mergeByUnion(git, texts), how: "union", altersChange };
  }
  const restore = (how: Resolution["how"], merged: string | undefined): ResolvedText | undefined => {
    if (merged === undefined) return undefined;
    const text = texts.ours.endsWith("\n") || texts.theirs.endsWith("\n") ? merged : merged.slice(0, -1);
    return { text: isCrlf ? text.replaceAll("\n", "\r\n") : text, how };
  };
  const mergeManifest = findManifestMerge(path);
  if (mergeManifest) return restore("manifest", await mergeManifest(plain, split));
  if (mayHaveImports(path)) return restore("imports", await mergeImports(path, plain, split));
  return isChangelog(path) && !crossesRelease(plain) ? restore("changelog", mergeChangelog(plain)) : undefined;
}

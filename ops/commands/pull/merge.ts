import { type MergedFormat, type MergedText, mergeByTask } from "../../../backlog/text-merge.ts";
import type { Copies } from "../../../backlog/versions.ts";
import type { Git } from "../../../lanes/git/git.ts";
import { mergeWithMarkers } from "../../../lanes/git/merge-file.ts";

/** Merges by task. What cannot be merged so is left to git, which marks the lines that both sides changed. */
export async function mergeTaskFile(
  git: Git,
  texts: Copies<string>,
  format: MergedFormat | undefined,
): Promise<MergedText> {
  if (texts.own === texts.theirs) return { text: texts.own, hasConflicts: false };
  const merged = format && mergeByTask(texts, format);
  if (merged) return merged;
  const text = await mergeWithMarkers(git, { base: texts.base, ours: texts.own, theirs: texts.theirs });
  return { text, hasConflicts: /^<{7} /m.test(text) };
}

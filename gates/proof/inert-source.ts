import type { FileChange, Objects } from "../../lanes/git/objects.ts";
import { languageOf } from "../contract/exemptions/languages.ts";
import { blankComments } from "../review/comments.ts";
import { readText } from "./sides.ts";

/** Whether a change to code adds only comments and empty files. A test can depend on those, but they do nothing. */
export async function isInert(objects: Objects, source: FileChange[]): Promise<boolean> {
  const codeOf = async (path: string, side: FileChange["after"]) => {
    const text = await readText(objects, side);
    const everyLine = new Set(text.split("\n").map((_, at) => at + 1));
    const blanked = await blankComments(path, text, everyLine).catch(() => text);
    return blanked.split("\n").flatMap((line) => line.trimEnd() || []);
  };
  for (const { path, before, after } of source) {
    if (!languageOf(path) || !after || before?.oid === after.oid) return false;
    if (String(await codeOf(path, before)) !== String(await codeOf(path, after))) return false;
  }
  return source.length > 0;
}

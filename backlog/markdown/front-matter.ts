import type { Lines } from "./lines.ts";

const FENCE = /^(---|\.\.\.)\s*$/;
/** A key, a comment, or what is listed under a key. A box at the margin is a task. */
const YAML_LINE = /^([\w"'][^:]*:(\s|$)|[\s#]|- (?!\[.\])|$)/;

/** How many lines of YAML front matter the file starts with. Tasks between two rules are not front matter. */
export function frontMatterLength(lines: Lines): number {
  if (lines.at(0).trimEnd() !== "---" || !/^[\w"'-]+:/.test(lines.at(1))) return 0;
  for (let at = 1; at < lines.count; at++) {
    const line = lines.at(at);
    if (FENCE.test(line)) return at + 1;
    if (!YAML_LINE.test(line)) break;
  }
  return 0;
}

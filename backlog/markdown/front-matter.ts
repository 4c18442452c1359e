import type { Lines } from "./lines.ts";

const FENCE = /^(---|\.\.\.)\s*$/;
/** A key, a comment, or what is indented under a key. */
const YAML_LINE = /^([\w"'][^:]*:(\s|$)|[\s#]|$)/;

/** How many lines of YAML front matter the file starts with. Tasks between two rules are not front matter. */
export function frontMatterLength(lines: Lines): number {
  if (lines.at(0).trimEnd() !== "---" || !/^[\w"'-]+:/.test(lines.at(1))) return 0;
  for (let at = 1; at < lines.count; at++) {
    const line = lines.at(at);
    if (FENCE.test(line)) return at + 1;
    if (!YAML_LINE.test(line) && !line.startsWith("- ")) break;
  }
  return 0;
}

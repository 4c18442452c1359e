import MarkdownIt, { type StateBlock, type Token } from "markdown-it";

/** The Markdown structure of a queue file. Lines count from 0. */
export interface Outline {
  /** Without line ends, with wide and no-break spaces made plain; columns match the file's. */
  lines: string[];
  /** The offset in the file's text at which each line starts. */
  starts: number[];
  /** For a line that starts a list item, the line after that item; otherwise 0. */
  itemEnds: Uint32Array;
  headings: Map<number, string>;
  /** Code fences and comments, by their first line. */
  literals: Map<number, Literal>;
}

export interface Literal {
  kind: "code fence" | "comment";
  end: number;
  closed: boolean;
}

// Quotes are left as text: their rule takes quadratic time on some input, and a quoted box is never a task.
const markdown = new MarkdownIt("zero").enable(["list", "fence", "heading", "lheading", "hr"]);
markdown.block.ruler.before("fence", "comment", comment, { alt: ["paragraph"] });

export function outlineOf(text: string): Outline {
  const skipped = text.startsWith("\uFEFF") ? 1 : 0;
  // A control character would break a command line or drive a terminal.
  const source = text
    .slice(skipped)
    .replace(/[\u00A0\u2000-\u200A\u202F\u3000]/g, " ")
    .replace(/(?![\t\r\n])\p{Cc}/gu, "\uFFFD");
  const lines = source.split(/\r\n?|\n/);
  let offset = skipped;
  const starts = lines.map((line) => {
    const start = offset;
    offset += line.length + (text.startsWith("\r\n", start + line.length) ? 2 : 1);
    return start;
  });
  const outline: Outline = {
    lines,
    starts,
    itemEnds: new Uint32Array(lines.length),
    headings: new Map(),
    literals: new Map(),
  };

  const tokens: Token[] = [];
  markdown.block.parse(source.replace(/\r\n?/g, "\n"), markdown, {}, tokens);
  tokens.forEach(({ type, map }, index) => {
    if (!map) return;
    const [first, end] = map;
    const last = lines[end - 1] ?? "";
    if (type === "list_item_open") outline.itemEnds[first] = end;
    if (type === "heading_open") outline.headings.set(first, tokens[index + 1]?.content.replace(/\s+/g, " ") ?? "");
    if (type === "comment") outline.literals.set(first, { kind: "comment", end, closed: last.includes("-->") });
    if (type === "fence") {
      const closed = end - first > 1 && /^\s*(`{3,}|~{3,})\s*$/.test(last);
      outline.literals.set(first, { kind: "code fence", end, closed });
    }
  });
  return outline;
}

/** Comments only: markdown-it's own HTML rule would also hide the boxes that follow a `<details>` line. */
function comment(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  if (!state.src.startsWith("<!--", (state.bMarks[first] ?? 0) + (state.tShift[first] ?? 0))) return false;
  if (silent) return true;
  let last = first;
  while (last < end - 1 && !state.src.slice(state.bMarks[last], state.eMarks[last]).includes("-->")) last++;
  state.line = last + 1;
  state.push("comment", "", 0).map = [first, state.line];
  return true;
}

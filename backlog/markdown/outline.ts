import MarkdownIt, { type StateBlock, type Token } from "markdown-it";
import { frontMatterLength } from "./front-matter.ts";
import { Lines } from "./lines.ts";

/** The Markdown structure of a task file, by line. */
export interface Outline {
  lines: Lines;
  /** The first line after any front matter. */
  firstLine: number;
  /** For a line that starts a list item, the line after that item; otherwise 0. */
  itemEnds: Int32Array;
  /** What starts on a line: a heading's level, `FENCE`, `COMMENT`, or 0. */
  blocks: Uint8Array;
  /** The line after that block. */
  blockEnds: Int32Array;
}

export const FENCE = 7;
export const COMMENT = 8;
export const isHeading = (block: number): boolean => block > 0 && block < FENCE;

const LIST_DEPTH_MAX = 32;

// Quotes are left as text: their rule takes quadratic time on some input, and a quoted box is never a task.
// At its own limit on nesting, markdown-it would skip the rest of the file.
const markdown = new MarkdownIt("zero", { maxNesting: Infinity }).enable([
  "list",
  "fence",
  "heading",
  "lheading",
  "hr",
]);
markdown.block.ruler.before("fence", "comment", commentRule, { alt: ["paragraph"] });
markdown.block.ruler.before("hr", "too deep", depthLimitRule);

export function parseOutline(text: string): Outline {
  const lines = new Lines(text);
  const outline = {
    lines,
    firstLine: frontMatterLength(lines),
    itemEnds: new Int32Array(lines.count),
    blocks: new Uint8Array(lines.count),
    blockEnds: new Int32Array(lines.count),
  };
  const state = new OutlineState(outline);
  markdown.block.tokenize(state, outline.firstLine, lines.count);
  state.recordLastToken();
  return outline;
}

/** Runs markdown-it's rules without its lists of lines and tokens, which take hundreds of bytes for each line. */
class OutlineState extends MarkdownIt.StateBlock {
  readonly #outline: Outline;
  /** The rules fill in a token after they push it, so it is recorded at the next push and then reused. */
  readonly #token = new MarkdownIt.Token("", "", 0);
  readonly #openItems: number[] = [];

  constructor(outline: Outline) {
    super("", markdown, {}, []);
    this.#outline = outline;
    const { text, count, starts, ends, indentLengths, indents } = outline.lines;
    Object.assign(this, {
      src: text,
      lineMax: count,
      bMarks: starts,
      eMarks: ends,
      tShift: indentLengths,
      sCount: indents,
    });
    Object.assign(this, { bsCount: new Uint8Array(count + 1) });
  }

  override push(type: string, tag: string, nesting: number): Token {
    this.recordLastToken();
    this.level += nesting;
    if (type === "list_item_open") this.#openItems.push(this.line);
    else if (type === "list_item_close") this.#outline.itemEnds[this.#openItems.pop() ?? 0] = this.line;
    this.#token.type = type;
    this.#token.tag = tag;
    return this.#token;
  }

  recordLastToken(): void {
    const { type, tag, map } = this.#token;
    const block = type === "heading_open" ? Number(tag[1]) : type === "fence" ? FENCE : type === "comment" && COMMENT;
    if (!block || !map) return;
    this.#outline.blocks[map[0]] = block;
    this.#outline.blockEnds[map[0]] = map[1];
  }

  /** No token's content is used. */
  override getLines(): string {
    return "";
  }
}

/** Comments only: markdown-it's own HTML rule would also hide the boxes that follow a `<details>` line. */
function commentRule(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const start = (state.bMarks[first] ?? 0) + (state.tShift[first] ?? 0);
  if (state.src[start] !== "<" || !state.src.startsWith("<!--", start)) return false;
  if (silent) return true;
  const close = state.src.indexOf("-->", start);
  let last = close < 0 ? end - 1 : first;
  while ((state.eMarks[last] ?? close) < close) last++;
  state.line = last + 1;
  state.push("comment", "", 0).map = [first, state.line];
  return true;
}

/** The list rule recurses, so past this depth a line is plain text. Each list is two levels: itself and its item. */
function depthLimitRule(state: StateBlock, line: number): boolean {
  if (state.level < 2 * LIST_DEPTH_MAX) return false;
  state.line = line + 1;
  return true;
}

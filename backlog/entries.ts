import { type Box, boxOf, indentOf, isOpenBox } from "./boxes.ts";
import type { Literal, Outline } from "./outline.ts";
import type { Problem } from "./task.ts";

/** A box, and the lines that belong to it. */
export interface Entry {
  line: number;
  indent: number;
  box: Box;
  boxAt: number;
  section: string;
  body: BodyLine[];
  /** Some of it lies between conflict markers. */
  conflicted: boolean;
}

export interface BodyLine {
  line: number;
  text: string;
  fenced: boolean;
}

const CONFLICT_MARKER = /^(<{7}|>{7}|\|{7})( |$)/;
const NOT_AN_ITEM = "Markdown does not read this box as a list item. Remove its indent, or put a blank line above it.";
const ODD_SPACE = "This box holds a no-break or wide space, so the line is left out. Type a plain space there.";

/** Groups a file's lines under their boxes. */
export function entriesOf(text: string, outline: Outline): { entries: Entry[]; problems: Problem[] } {
  const { lines, starts, itemEnds, headings, literals } = outline;
  const entries: Entry[] = [];
  const problems: Problem[] = [];
  const lastConflictEnd = lines.findLastIndex((line) => line.startsWith(">>>>>>>"));
  let owner: Entry | undefined;
  let section = "";
  let conflicted = false;

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (CONFLICT_MARKER.test(line) || (conflicted && line === "=======")) {
      if (!conflicted) problems.push({ line: at + 1, message: "This is a git conflict marker. Resolve the conflict." });
      conflicted = !line.startsWith(">") && at < lastConflictEnd;
      continue;
    }
    const literal = literals.get(at);
    const box = boxOf(line);
    if (owner && literal?.kind !== "comment" && !belongs(outline, at, box, owner)) owner = undefined;
    if (owner && conflicted && line.trim()) owner.conflicted = true;

    if (literal) {
      const inside = lines.slice(at, literal.end);
      if (!literal.closed) problems.push(unclosed(literal, at));
      if (literal.kind === "code fence") {
        for (const [index, text] of inside.entries()) owner?.body.push({ line: at + index + 1, text, fenced: true });
      } else if (isOpenBox(inside.at(-1)?.split("-->")[1] ?? "")) {
        problems.push({ line: literal.end, message: "A box after a comment is not read. Give it a line of its own." });
      }
      at = literal.end - 1;
    } else if (owner) {
      owner.body.push({ line: at + 1, text: line, fenced: false });
    } else if (box) {
      const boxAt = (starts[at] ?? 0) + box.column;
      if (!itemEnds[at]) box.flaw ??= NOT_AN_ITEM;
      // A tick replaces one byte, and these spaces take more.
      if (text[boxAt] !== box.mark) box.flaw ??= ODD_SPACE;
      owner = { line: at + 1, indent: indentOf(line), box, boxAt, section, body: [], conflicted };
      entries.push(owner);
    } else if (/^\s*(check|run|artifact): *\S/.test(line)) {
      problems.push({ line: at + 1, message: "This line belongs to no task. Indent it under its task." });
    } else {
      section = headings.get(at) ?? section;
    }
  }
  return { entries, problems };
}

/** By indent first: people put two spaces under `1.`, where Markdown asks for three. */
function belongs({ lines, itemEnds, headings }: Outline, at: number, box: Box | undefined, owner: Entry): boolean {
  const line = lines[at] ?? "";
  const depth = indentOf(line) - owner.indent;
  if (depth >= 2 || line.trim() === "") return true;
  if (box || headings.has(at)) return false;
  return depth > 0 || (at < (itemEnds[owner.line - 1] ?? 0) && !/^\s*[<>|]/.test(line));
}

function unclosed({ kind, end }: Literal, at: number): Problem {
  return {
    line: at + 1,
    message: `This ${kind} is never closed, so no task is read from here to line ${end}. Close it.`,
  };
}

import { type Box, boxOf, hidesBox, isOpenBox } from "./boxes.ts";
import { COMMENT, FENCE, isHeading, type Outline } from "./outline.ts";
import type { Report } from "./problems.ts";
import { type Aside, isAsideLabel, Sections } from "./sections.ts";

export const TASK_BYTES_MAX = 64 * 1024;

/** A box, and the lines that belong to it. */
export interface Entry {
  line: number;
  box: Box;
  boxAt: number;
  section: string;
  aside: Aside | undefined;
  /** Cut short once `bytes` is past the limit. */
  body: BodyLine[];
  bytes: number;
  /** Some of it lies between conflict markers. */
  conflicted: boolean;
}

export interface BodyLine {
  text: string;
  fenced: boolean;
}

const CONFLICT_MARKER = /^(<{7}|>{7}|\|{7})( |$)/;
const NOT_AN_ITEM = "Markdown does not read this box as a list item. Remove its indent, or put a blank line above it.";
const STRAY_BOX = 'A box inside a line is not read. Start a line with "- [ ] ", or put the box in backticks.';
const UNDER_DONE = "This open box is under a finished task, so it is not built. Remove its indent to make it a task.";

/** Groups a file's lines under their boxes, and hands over one group at a time. Returns the aside that the file ends in. */
export function readEntries(outline: Outline, take: (entry: Entry) => void, report: Report): Aside | undefined {
  const { lines, itemEnds, blocks, blockEnds } = outline;
  const sections = new Sections(outline);
  const lastConflictEnd = lines.text.lastIndexOf(">>>>>>>");
  let owner: Entry | undefined;
  let conflicted = false;
  // Blank lines join a task only once more of it follows.
  let blanks = 0;

  for (let at = 0; at < lines.count; at++) {
    const line = lines.at(at);
    if (line.trim() === "") {
      blanks++;
      continue;
    }
    if (CONFLICT_MARKER.test(line) || (conflicted && line === "=======")) {
      if (!conflicted) report(at + 1, "This is a git conflict marker. Resolve the conflict.");
      conflicted = !line.startsWith(">") && (lines.starts[at] ?? 0) < lastConflictEnd;
      continue;
    }
    const block = blocks[at] ?? 0;
    const box = boxOf(line);
    if (owner && block !== COMMENT && !belongs(outline, at, box, owner)) {
      take(owner);
      owner = undefined;
    }
    if (owner && conflicted) owner.conflicted = true;
    for (; owner && block !== COMMENT && blanks > 0; blanks--) addLine(owner, "", false);

    if (block === FENCE || block === COMMENT) {
      const end = blockEnds[at] ?? 0;
      checkClosing(outline, at, end, report);
      for (; owner && block === FENCE && at < end; at++) addLine(owner, lines.at(at), true);
      at = end - 1;
    } else if (owner) {
      addLine(owner, line, false);
      const isUnderDone = box?.mark === " " && owner.box.mark !== " " && !owner.box.flaw;
      if (isUnderDone && !owner.aside?.skipped) report(at + 1, UNDER_DONE);
    } else if (box) {
      if (!itemEnds[at]) box.flaw ??= NOT_AN_ITEM;
      const boxAt = (lines.starts[at] ?? 0) + box.column;
      const aside = sections.asideAt(at);
      const bytes = Buffer.byteLength(box.rest);
      owner = { line: at + 1, box, boxAt, section: sections.heading, aside, body: [], bytes, conflicted };
      blanks = 0;
    } else if (/^\s*(check|run|artifact): *\S/.test(line)) {
      report(at + 1, "This line belongs to no task. Indent it under its task.");
    } else {
      sections.read(at, line);
      if (hidesBox(line) && !sections.asideAt(at)) report(at + 1, STRAY_BOX);
    }
  }
  if (owner) take(owner);
  return sections.asideAt(lines.count);
}

function addLine(entry: Entry, text: string, fenced: boolean): void {
  if (entry.bytes > TASK_BYTES_MAX) return;
  entry.bytes += Buffer.byteLength(text) + 1;
  if (entry.bytes <= TASK_BYTES_MAX) entry.body.push({ text, fenced });
}

/** By indent first: people put two spaces under `1.`, where Markdown asks for three. */
function belongs({ lines, itemEnds, blocks }: Outline, at: number, box: Box | undefined, owner: Entry): boolean {
  const depth = (lines.indents[at] ?? 0) - (lines.indents[owner.line - 1] ?? 0);
  if (depth >= 2) return true;
  if (box || isHeading(blocks[at] ?? 0)) return false;
  if (depth > 0) return true;
  return at < (itemEnds[owner.line - 1] ?? 0) && !/^\s*[<>|]/.test(lines.at(at)) && !isAsideLabel(lines.at(at));
}

function checkClosing({ lines, blocks }: Outline, at: number, end: number, report: Report): void {
  const last = lines.at(end - 1);
  const isFence = blocks[at] === FENCE;
  if (isFence ? end - at === 1 || !/^(```+|~~~+)$/.test(last.trim()) : !last.includes("-->")) {
    const kind = isFence ? "code fence" : "comment";
    report(at + 1, `This ${kind} is never closed, so no task is read from here to line ${end}. Close it.`);
  } else if (!isFence && isOpenBox(last.slice(last.indexOf("-->") + 3))) {
    report(end, "A box after a comment is not read. Give it a line of its own.");
  }
}

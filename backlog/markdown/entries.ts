import { type Checkbox, hasInlineCheckbox, isOpenCheckbox, parseCheckbox } from "./checkbox.ts";
import { COMMENT, FENCE, isHeading, type Outline } from "./outline.ts";
import type { AddProblem } from "./problems.ts";
import { type InactiveSection, isInactiveLabel, Sections } from "./sections.ts";
import { type StepList, StepLists } from "./step-lists.ts";

export const TASK_BYTES_MAX = 64 * 1024;

/** A checkbox, and the lines that belong to it. */
export interface Entry {
  line: number;
  /** The line after its last one. */
  end: number;
  box: Checkbox;
  boxAt: number;
  section: string;
  inactive: InactiveSection | undefined;
  /** Truncated once `bytes` is past the limit. */
  body: BodyLine[];
  bytes: number;
  /** Part of it is between git conflict markers. */
  conflicted: boolean;
  /** Set if it is in a list of steps. */
  stepList?: StepList;
}

export interface BodyLine {
  text: string;
  fenced: boolean;
}

const CONFLICT_MARKER = /^(<{7}|>{7}|\|{7})( |$)/;
export const CONFLICT_PROBLEM = "This is a git conflict marker. Resolve the conflict.";
const NOT_AN_ITEM = "Markdown does not read this box as a list item. Remove its indent, or put a blank line above it.";
const STRAY_BOX = 'A box inside a line is not read. Start a line with "- [ ] ", or put the box in backticks.';
const UNDER_DONE = "This open box is under a finished task, so it is not built. Remove its indent to make it a task.";

/**
 * Groups a file's lines under their checkboxes, and calls `onEntry` with one group at a time.
 * Returns the inactive section that the file ends in, if any.
 */
export function readEntries(
  outline: Outline,
  onEntry: (entry: Entry) => void,
  addProblem: AddProblem,
): InactiveSection | undefined {
  const { lines, itemEnds, blocks, blockEnds } = outline;
  const sections = new Sections(outline);
  const stepLists = new StepLists();
  const lastConflictEnd = lines.text.lastIndexOf(">>>>>>>");
  let current: Entry | undefined;
  let conflicted = false;
  // Blank lines are added to a task only if more of its text follows them.
  let blanks = 0;

  for (let at = outline.firstLine; at < lines.count; at++) {
    const line = lines.at(at);
    if (line.trim() === "") {
      blanks++;
      continue;
    }
    if (CONFLICT_MARKER.test(line) || (conflicted && line === "=======")) {
      if (!conflicted) addProblem(at + 1, CONFLICT_PROBLEM);
      conflicted = !line.startsWith(">") && (lines.starts[at] ?? 0) < lastConflictEnd;
      continue;
    }
    const block = blocks[at] ?? 0;
    const box = parseCheckbox(line);
    if (current && block !== COMMENT && !belongsToEntry(outline, at, box, current)) {
      onEntry(current);
      current = undefined;
    }
    if (current && conflicted) current.conflicted = true;
    const indent = lines.indents[at] ?? 0;
    const stepList = current || block === COMMENT ? undefined : stepLists.listAt(indent);
    if (stepLists.read(line, indent, current && { line: current.line, indent: lines.indents[current.line - 1] ?? 0 })) {
      if (current) onEntry(current);
      current = undefined;
      continue;
    }
    for (; current && block !== COMMENT && blanks > 0; blanks--) addLine(current, "", false);

    if (block === FENCE || block === COMMENT) {
      const end = blockEnds[at] ?? 0;
      checkClosing(outline, at, end, addProblem);
      for (; current && block === FENCE && at < end; at++) addLine(current, lines.at(at), true);
      at = end - 1;
    } else if (current) {
      addLine(current, line, false);
      const isUnderDone = box?.mark === " " && current.box.mark !== " " && !current.box.problem;
      if (isUnderDone && !current.inactive?.skipped) addProblem(at + 1, UNDER_DONE);
    } else if (box) {
      if (!itemEnds[at]) box.problem ??= NOT_AN_ITEM;
      const boxAt = (lines.starts[at] ?? 0) + box.column;
      const inactive = sections.inactiveAt(at);
      const bytes = Buffer.byteLength(box.rest);
      current = {
        line: at + 1,
        end: at + 2,
        box,
        boxAt,
        section: sections.heading,
        inactive,
        body: [],
        bytes,
        conflicted,
        stepList,
      };
      blanks = 0;
    } else if (/^\s*(check|run|artifact): *\S/.test(line)) {
      addProblem(at + 1, "This line belongs to no task. Indent it under its task.");
    } else {
      sections.read(at, line);
      if (hasInlineCheckbox(line) && !sections.inactiveAt(at)) addProblem(at + 1, STRAY_BOX);
    }
    if (current) current.end = at + 2;
  }
  if (current) onEntry(current);
  return sections.inactiveAt(lines.count);
}

function addLine(entry: Entry, text: string, fenced: boolean): void {
  if (entry.bytes > TASK_BYTES_MAX) return;
  entry.bytes += Buffer.byteLength(text) + 1;
  if (entry.bytes <= TASK_BYTES_MAX) entry.body.push({ text, fenced });
}

/** The indent overrides Markdown's own rule, because people put two spaces under `1.` where Markdown needs three. */
function belongsToEntry(
  { lines, itemEnds, blocks }: Outline,
  at: number,
  box: Checkbox | undefined,
  current: Entry,
): boolean {
  const depth = (lines.indents[at] ?? 0) - (lines.indents[current.line - 1] ?? 0);
  if (depth >= 2) return true;
  if (box || isHeading(blocks[at] ?? 0)) return false;
  if (depth > 0) return true;
  return at < (itemEnds[current.line - 1] ?? 0) && !/^\s*[<>|]/.test(lines.at(at)) && !isInactiveLabel(lines.at(at));
}

function checkClosing({ lines, blocks }: Outline, at: number, end: number, addProblem: AddProblem): void {
  const last = lines.at(end - 1);
  const isFence = blocks[at] === FENCE;
  if (isFence ? end - at === 1 || !/^(```+|~~~+)$/.test(last.trim()) : !last.includes("-->")) {
    const kind = isFence ? "code fence" : "comment";
    addProblem(at + 1, `This ${kind} is never closed, so no task is read from here to line ${end}. Close it.`);
  } else if (!isFence && isOpenCheckbox(last.slice(last.indexOf("-->") + 3))) {
    addProblem(end, "A box after a comment is not read. Give it a line of its own.");
  }
}

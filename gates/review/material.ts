import { formatLocation } from "../../common/format.ts";
import { changesTestedBehaviour, describeProof } from "../../ledger/records/evidence.ts";
import { type ChangedFile, linesOf, readChangedFiles } from "./changed-files.ts";
import { type Remark, type ReviewRequest, UnreviewableError } from "./request.ts";

/** About 45,000 tokens of code, which leaves any current model room to think. */
const PART_CHARACTERS = 160_000;
const PARTS_MAX = 20;
/** For a longer file, the listing shows only the lines around each change. */
const WHOLE_FILE_CHARACTERS = 60_000;
const SURROUNDING_LINES = 60;
const ROW_CHARACTERS = 10_000;
const EVIDENCE_CHARACTERS = 2000;
const LISTED_MAX = 200;

const CHANGED_TESTS_QUESTION =
  "Does the task ask for each of these tests to change or go? If it does not, the change breaks or hides tested behaviour, and that is a blocker.";

/** `blanked` lacks the comments that the change adds. */
export type View = "written" | "blanked";

type Row = Record<View, string> & { path: string; line?: number };

/** As much of the change as one reviewer call is shown, in each view. */
export type Part = Record<View, string> & { rows: Row[] };

export interface Material {
  files: ChangedFile[];
  parts: Part[];
}

export async function prepareMaterial(request: ReviewRequest): Promise<Material> {
  const files: ChangedFile[] = [];
  let rows: Row[] = [];
  const groups = [rows];
  let charactersLeft = PART_CHARACTERS;
  const startPart = (opening: Row[]): void => {
    rows = opening;
    charactersLeft = PART_CHARACTERS;
    if (groups.push(rows) <= PARTS_MAX) return;
    throw new UnreviewableError(
      `The change is past the limit of ${PARTS_MAX} parts of 160,000 characters for a review.`,
    );
  };
  for await (const file of readChangedFiles(request)) {
    files.push(file);
    const own = rowsOf(file, request.isBrief).flatMap(wrapRow);
    const size = own.reduce((sum, row) => sum + sizeOf(row), 0);
    if (size > charactersLeft && size <= PART_CHARACTERS) startPart([]);
    for (const row of own) {
      if (sizeOf(row) > charactersLeft) startPart([noteRow(file, `\n## ${JSON.stringify(file.path)} (continued)`)]);
      rows.push(row);
      charactersLeft -= sizeOf(row);
    }
  }
  const parts = groups.map((rows, index) => {
    const split = `This is part ${index + 1} of ${groups.length} of the change. The other parts are reviewed separately, so what is absent here is not missing.`;
    const hides = rows.some((row) => row.blanked !== row.written);
    const text = (view: View): string =>
      escapeInvisible(
        [
          formatIntroduction(request, files, view),
          groups.length > 1 ? split : "",
          ...rows.map((row) => row[view]),
        ].join("\n"),
      );
    const written = text("written");
    return { rows, written, blanked: hides ? text("blanked") : written };
  });
  return { files, parts };
}

/** The part that shows a remark's line, or else its file. */
export function findPart({ parts }: Material, { file, line }: Remark): Part | undefined {
  const holding = parts.filter(({ rows }) => rows.some((row) => row.path === file));
  const exact = holding.find(({ rows }) => rows.some((row) => row.path === file && row.line === line));
  return (line ? exact : undefined) ?? holding[0] ?? parts[0];
}

const sizeOf = (row: Row): number => row.written.length + 1;
const noteRow = ({ path }: ChangedFile, text: string): Row => ({ path, written: text, blanked: text });

// Every line of a file gets a prefix, so that none can pass for a heading of the material.
function rowsOf(file: ChangedFile, isBrief = false): Row[] {
  const { path, status, diff, added, text } = file;
  const written = linesOf(text?.written ?? "");
  const blanked = linesOf(text?.blanked ?? "");
  const rows = [noteRow(file, `\n## ${JSON.stringify(path)} (${status})`)];
  if (diff.length > 0) rows.push(noteRow(file, "### Diff"));
  for (const { mark, text, line } of diff) {
    const bare = mark === "+" || mark === " " ? blanked[line - 1] : text;
    // An old line inside a new comment no longer runs, so it is shown as removed.
    rows.push({ path, written: mark + text, blanked: mark === " " && bare !== text ? `-${text}` : mark + bare });
  }
  if (isBrief && diff.length > 0) return rows;
  const whole = (text?.written.length ?? 0) <= WHOLE_FILE_CHARACTERS || added.size === written.length;
  const near = new Uint8Array(written.length + 1).fill(Number(whole));
  for (const { line } of diff) near.fill(1, Math.max(0, line - SURROUNDING_LINES), line + SURROUNDING_LINES);
  if (text) rows.push(noteRow(file, '### After the change, with line numbers ("+" marks an added line)'));
  for (const [at, content] of written.entries()) {
    const line = at + 1;
    const prefix = `${line} ${added.has(line) ? "+" : " "}`;
    if (near[line]) rows.push({ path, line, written: prefix + content, blanked: prefix + blanked[at] });
    else if (near[at] || at === 0) rows.push(noteRow(file, "(unchanged lines far from the change are left out here)"));
  }
  return rows;
}

function wrapRow(row: Row): Row[] {
  return Array.from({ length: Math.ceil(row.written.length / ROW_CHARACTERS) }, (_, at) => {
    const piece = (view: View): string =>
      (at > 0 ? "(the line goes on) " : "") + row[view].slice(at * ROW_CHARACTERS, (at + 1) * ROW_CHARACTERS);
    return { ...row, written: piece("written"), blanked: piece("blanked") };
  });
}

function formatIntroduction(request: ReviewRequest, files: ChangedFile[], view: View): string {
  const { task, reasons, gateEvidence, proof, earlier, isBrief } = request;
  const quoted = (text: string): string => text.trim().replace(/^/gm, "> ");
  const section = (title: string, items: string[]): string[] => {
    const rest = items.length > LISTED_MAX ? [`(and ${items.length - LISTED_MAX} more)`] : [];
    return items.length > 0 ? [`# ${title}`, ...items.slice(0, LISTED_MAX), ...rest, ""] : [];
  };
  const taskLines = [
    ...[task.title, task.details].filter(Boolean),
    ...task.scope.map((glob) => `May change: ${glob}`),
    ...task.checks.map((check) => `Must pass: ${check}`),
    ...task.artifacts.map((path) => `Must exist: ${path}`),
  ];
  const why = reasons.map(({ kind, path, line, message }) => {
    // An exemption's message may quote the very comment that is blanked.
    const hidden = view === "blanked" && kind === "exemption";
    return quoted(
      `${formatLocation({ file: path, line })}: ${hidden ? "a check is switched off or weakened here" : message}`,
    );
  });
  const evidence = gateEvidence.map(({ gate, tail }) => quoted(`${gate}:\n${tail.slice(-EVIDENCE_CHARACTERS)}`));
  const blanking =
    "Comments that the change adds are blanked out. Do not report their absence, or take it as evidence.";
  return [
    ...section("The task", taskLines.map(quoted)),
    ...section("Why the change is reviewed", why),
    ...section(
      "What running the tests on both sides of the change showed",
      proof ? describeProof(proof, LISTED_MAX).map(quoted) : [],
    ),
    ...section("The question", changesTestedBehaviour(proof) ? [CHANGED_TESTS_QUESTION] : []),
    ...section("The output of the old tests on the new code", proof?.output ? [quoted(proof.output)] : []),
    ...(isBrief
      ? section("An earlier version was blocked for this", earlier?.open.map(({ claim }) => quoted(claim)) ?? [])
      : section("Gates that passed, with the end of their output", evidence)),
    ...section(
      "Changed files",
      files.map(({ path }) => JSON.stringify(path)),
    ),
    "# The change",
    ...(view === "blanked" ? [blanking] : []),
  ].join("\n");
}

/** Spells out the characters that could hide code or fake a new line. */
function escapeInvisible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\r\n]|\r(?!\n|$)|[\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu,
    (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

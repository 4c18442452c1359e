import type { Text, View } from "./changed-files.ts";
import { noteRow, type Row, sizeOf } from "./listing.ts";
import { type Remark, UnreviewableError } from "./request.ts";

/** About 45,000 tokens of code, which leaves any current model room to think. */
export const PART_CHARACTERS = 160_000;
const PARTS_MAX = 20;
const ROW_CHARACTERS = 10_000;

/** As much of the change as one reviewer call is shown, in each view. */
export type Part = Text & { rows: Row[] };

export function checkPartCount(parts: number): void {
  if (parts <= PARTS_MAX) return;
  throw new UnreviewableError(`The change is past the limit of ${PARTS_MAX} parts of 160,000 characters for a review.`);
}

/** Takes the rows of each file, and splits between files where it can. */
export function splitIntoParts(listings: Row[][], introduce: (view: View) => string): Part[] {
  let rows: Row[] = [];
  const groups = [rows];
  let charactersLeft = PART_CHARACTERS;
  const startPart = (opening: Row[]): void => {
    rows = opening;
    charactersLeft = PART_CHARACTERS;
    checkPartCount(groups.push(rows));
  };
  for (const listing of listings) {
    const own = listing.flatMap(wrapRow);
    const size = sizeOf(own);
    if (size > charactersLeft && size <= PART_CHARACTERS) startPart([]);
    for (const row of own) {
      if (sizeOf([row]) > charactersLeft)
        startPart([noteRow(row.path, `\n## ${JSON.stringify(row.path)} (continued)`)]);
      rows.push(row);
      charactersLeft -= sizeOf([row]);
    }
  }
  return groups.map((rows, index) => {
    const split = `This is part ${index + 1} of ${groups.length} of the change. The other parts are reviewed separately, so what is absent here is not missing.`;
    const hides = rows.some((row) => row.blanked !== row.written);
    const text = (view: View): string =>
      escapeInvisible(
        [introduce(view), ...(groups.length > 1 ? [split] : []), ...rows.map((row) => row[view])].join("\n"),
      );
    const written = text("written");
    return { rows, written, blanked: hides ? text("blanked") : written };
  });
}

/** The part that shows a remark's line, or else its file. */
export function findPart(parts: Part[], { file, line }: Remark): Part | undefined {
  const holding = parts.filter(({ rows }) => rows.some((row) => row.path === file));
  const exact = holding.find(({ rows }) => rows.some((row) => row.path === file && row.line === line));
  return (line ? exact : undefined) ?? holding[0] ?? parts[0];
}

function wrapRow(row: Row): Row[] {
  return Array.from({ length: Math.ceil(row.written.length / ROW_CHARACTERS) }, (_, at) => {
    const piece = (view: View): string =>
      (at > 0 ? "(the line goes on) " : "") + row[view].slice(at * ROW_CHARACTERS, (at + 1) * ROW_CHARACTERS);
    return { ...row, written: piece("written"), blanked: piece("blanked") };
  });
}

/** Spells out the characters that could hide code or fake a new line. */
function escapeInvisible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\r\n]|\r(?!\n|$)|[\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu,
    (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

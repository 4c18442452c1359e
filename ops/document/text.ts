import stringWidth from "string-width";
import { compact } from "../format/compact.ts";
import type { Need } from "../report/action-items.ts";
import { oneLine, type paint } from "../terminal/print.ts";
import { clip, table } from "../terminal/table.ts";
import type { Dossier, Sheet, Table } from "./model.ts";

export interface Screen {
  columns: number;
  paint: typeof paint;
}

export const PLAIN: Screen = { columns: 120, paint: (_, text) => text };

const FIRST_COLUMN = { least: 24, most: 60 };
const REASON_MAX = 400;

export function sheetAsText({ title, summary, sections, footnote }: Sheet, screen: Screen): string[] {
  const { paint } = screen;
  return [
    paint("dim", oneLine(title)),
    paint("bold", oneLine(summary)),
    ...sections.flatMap((section) => [
      "",
      paint(section.needs ? ["bold", "yellow"] : "bold", section.title),
      ...(section.needs ?? []).flatMap((need) => needLines(need, screen)),
      ...(section.table ? tableLines(section.table, screen) : []),
      ...(section.dossiers ?? []).flatMap(dossierLines),
      ...(section.advice ?? []).map((advice) => paint("yellow", `  ! ${oneLine(advice)}`)),
      ...(section.notes ?? []).map((note) => `  ${oneLine(note)}`),
    ]),
    ...(footnote ? ["", paint("dim", footnote)] : []),
  ];
}

export function needInWords({ kind, title, reason }: Need): string {
  const subject = `${kind === "proposal" ? "Proposed: " : ""}${clip(oneLine(title), reason ? 80 : REASON_MAX)}`;
  return reason ? `${subject.replace(/(?<![.?!…])$/, ":")} ${clip(oneLine(reason), REASON_MAX)}` : subject;
}

function needLines(need: Need, { paint }: Screen): string[] {
  return compact(`  ${needInWords(need)}`, need.next && `    → ${paint("cyan", oneLine(need.next))}`);
}

const dossierLines = ({ title, headline, facts }: Dossier): string[] => [
  `  ${clip(oneLine(title), 80)} (${headline})`,
  ...table(
    facts.map((fact) => fact.map((text) => clip(oneLine(text), REASON_MAX))),
    "    ",
  ),
];

/** The first column, which holds the titles, gives way until the rows fit. */
function tableLines({ columns, rows, isSelfEvident }: Table, screen: Screen): string[] {
  const cells = [...(isSelfEvident ? [] : [columns]), ...rows.map((row) => row.cells)].map((row) =>
    row.map((cell) => clip(oneLine(cell), REASON_MAX)),
  );
  const rest = table(cells.map((row) => row.slice(1))).reduce((most, line) => Math.max(most, stringWidth(line)), 0);
  const room = Math.min(FIRST_COLUMN.most, Math.max(FIRST_COLUMN.least, screen.columns - rest - 3));
  const lines = table(cells.map(([first = "", ...others]) => [clip(first, room), ...others]));
  return lines.map((line, at) => (at === 0 && !isSelfEvident ? screen.paint("dim", line) : line));
}

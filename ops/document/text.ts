import stringWidth from "string-width";
import { plural } from "../../common/format.ts";
import { compact } from "../format/compact.ts";
import type { ActionItem } from "../report/action-items.ts";
import { type colorize, oneLine, stripControls } from "../terminal/print.ts";
import { table, truncate } from "../terminal/table.ts";
import type { DocumentModel, ResearchSummary, Table } from "./model.ts";

export interface TextStyle {
  columns: number;
  colorize: typeof colorize;
}

export const PLAIN_STYLE: TextStyle = { columns: 120, colorize: (_, text) => text };

const FIRST_COLUMN = { least: 24, most: 60 };
const REASON_MAX = 400;
const NOTE_MAX = 240;
const DETAIL_LINES_MAX = 24;

export function renderText({ title, summary, sections, footnote }: DocumentModel, style: TextStyle): string[] {
  const { colorize } = style;
  return [
    colorize("dim", oneLine(title)),
    colorize("bold", oneLine(summary)),
    ...sections.flatMap((section) => [
      "",
      colorize(section.actionItems ? ["bold", "yellow"] : "bold", section.title),
      ...(section.actionItems ?? []).flatMap((item) => renderActionItem(item, style)),
      ...(section.table ? renderTable(section.table, style) : []),
      ...(section.researchSummaries ?? []).flatMap(renderResearch),
      ...(section.advice ?? []).map((advice) => colorize("yellow", `  ! ${oneLine(advice)}`)),
      ...(section.notes ?? []).map((note) => `  ${oneLine(note)}`),
    ]),
    ...(footnote ? ["", colorize("dim", footnote)] : []),
  ];
}

export function describeActionItem({ kind, title, reason }: ActionItem): string {
  const subject = `${kind === "proposal" ? "Proposed: " : ""}${truncate(oneLine(title), reason ? 80 : REASON_MAX)}`;
  return reason ? `${subject.replace(/(?<![.?!…])$/, ":")} ${truncate(oneLine(reason), REASON_MAX)}` : subject;
}

function renderActionItem(item: ActionItem, { colorize }: TextStyle): string[] {
  return compact(
    `  ${describeActionItem(item)}`,
    ...listDetailLines(item).map((line) => colorize("dim", `    │ ${line}`)),
    item.next && `    → ${colorize("cyan", oneLine(item.next))}`,
  );
}

/** A question's options stand at the end of its message. Anything else starts with what matters most. */
export function listDetailLines({ kind, task, details = "" }: ActionItem): string[] {
  const lines = stripControls(details)
    .split("\n")
    .filter((line) => line.trim());
  const shown = (kind === "question" ? lines.slice(-DETAIL_LINES_MAX) : lines.slice(0, DETAIL_LINES_MAX)).map((line) =>
    truncate(line, REASON_MAX),
  );
  const more = lines.length - shown.length;
  return more > 0 ? [...shown, `(${plural(more, "more line")}: nightmill show ${task})`] : shown;
}

const renderResearch = ({ title, headline, facts }: ResearchSummary): string[] => [
  `  ${truncate(oneLine(title), 80)} (${headline})`,
  ...table(
    facts.map((fact) => fact.map((text) => truncate(oneLine(text), REASON_MAX))),
    "    ",
  ),
];

/** The first column, which holds the titles, is narrowed until the rows fit. */
function renderTable({ columns, rows, isHeaderOptional }: Table, style: TextStyle): string[] {
  const cells = [...(isHeaderOptional ? [] : [columns]), ...rows.map((row) => row.cells)].map((row) =>
    row.map((cell) => truncate(oneLine(cell), REASON_MAX)),
  );
  const rest = table(cells.map((row) => row.slice(1))).reduce((most, line) => Math.max(most, stringWidth(line)), 0);
  const width = Math.min(FIRST_COLUMN.most, Math.max(FIRST_COLUMN.least, style.columns - rest - 3));
  const lines = table(cells.map(([first = "", ...others]) => [truncate(first, width), ...others]));
  const header = isHeaderOptional ? [] : [style.colorize("dim", lines.shift() ?? "")];
  const noteUnder = (note?: string) => note && style.colorize("dim", `    ${truncate(oneLine(note), NOTE_MAX)}`);
  return [...header, ...lines.flatMap((line, at) => [line, ...compact(noteUnder(rows[at]?.note))])];
}

import type { ActionItem } from "../report/action-items.ts";

/** A report or the statistics, as content that the text, Markdown and page renderers each lay out. */
export interface DocumentModel {
  title: string;
  /** One line. */
  summary: string;
  sections: Section[];
  footnote?: string;
}

export interface Section {
  title: string;
  actionItems?: ActionItem[];
  table?: Table;
  researchSummaries?: ResearchSummary[];
  /** What the figures suggest doing. */
  advice?: string[];
  notes?: string[];
}

/** A research question, with the facts that the owner needs for a verdict. */
export interface ResearchSummary {
  question: string;
  title: string;
  headline: string;
  facts: [label: string, text: string][];
}

export interface Table {
  columns: string[];
  rows: Row[];
  /** The cells explain themselves, so the text renderer leaves out the header row. */
  isHeaderOptional?: boolean;
}

export interface Row {
  cells: string[];
  /** The task that the row is about. */
  task?: string;
  /** Longer text that goes under the row. */
  note?: string;
}

/** Leaves out empty columns. */
export function buildTable(columns: string[], rows: (Row | string[])[], isHeaderOptional = false): Table | undefined {
  const all = rows.map((row) => (Array.isArray(row) ? { cells: row } : row));
  const isUsed = columns.map((_, at) => all.some(({ cells }) => cells[at]));
  const used = (cells: string[]): string[] => cells.filter((_, at) => isUsed[at]);
  if (all.length === 0) return undefined;
  return { columns: used(columns), rows: all.map((row) => ({ ...row, cells: used(row.cells) })), isHeaderOptional };
}

export const hasContent = ({ actionItems, table, researchSummaries, notes }: Section): boolean =>
  Boolean(actionItems?.length || table || researchSummaries?.length || notes?.length);

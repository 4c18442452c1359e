import type { Need } from "../report/action-items.ts";

/** A report or the statistics, put into words once, for the terminal, Markdown and the page to lay out. */
export interface Sheet {
  title: string;
  /** The whole of it in a line. */
  summary: string;
  sections: Section[];
  footnote?: string;
}

export interface Section {
  title: string;
  needs?: Need[];
  table?: Table;
  dossiers?: Dossier[];
  /** What the figures suggest doing. */
  advice?: string[];
  notes?: string[];
}

/** A research question, with what a verdict on it would rest on. */
export interface Dossier {
  question: string;
  title: string;
  headline: string;
  facts: [label: string, text: string][];
}

export interface Table {
  columns: string[];
  rows: Row[];
  /** Its cells say what they are, so that a terminal can save the line of headings. */
  isSelfEvident?: boolean;
}

export interface Row {
  cells: string[];
  /** The task that the row is about. */
  task?: string;
}

/** Leaves out the columns in which no row says anything. */
export function tableOf(columns: string[], rows: (Row | string[])[], isSelfEvident = false): Table | undefined {
  const all = rows.map((row) => (Array.isArray(row) ? { cells: row } : row));
  const isUsed = columns.map((_, at) => all.some(({ cells }) => cells[at]));
  const used = (cells: string[]): string[] => cells.filter((_, at) => isUsed[at]);
  if (all.length === 0) return undefined;
  return { columns: used(columns), rows: all.map((row) => ({ ...row, cells: used(row.cells) })), isSelfEvident };
}

export const hasContent = ({ needs, table, dossiers, notes }: Section): boolean =>
  Boolean(needs?.length || table || dossiers?.length || notes?.length);

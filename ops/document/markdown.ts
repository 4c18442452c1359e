import { compact } from "../format/compact.ts";
import type { ActionItem } from "../report/action-items.ts";
import { oneLine } from "../terminal/print.ts";
import type { DocumentModel, ResearchSummary, Table } from "./model.ts";
import { describeActionItem, listDetailLines } from "./text.ts";

/** Escapes markup, text that a renderer would turn into a link, and text that would start a list. */
const escapeMarkdown = (words: string): string =>
  oneLine(words).replace(/[\\`*_[\]<>|~&#$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, "\\$&");

const renderNextStep = (next: string): string =>
  /^nightmill [^`]*$/.test(next) ? `\`${oneLine(next)}\`` : escapeMarkdown(next);

export function renderMarkdown({ title, summary, sections, footnote }: DocumentModel): string {
  const blocks = sections.flatMap(
    ({ title: heading, actionItems = [], table, researchSummaries = [], advice = [], notes = [] }) =>
      compact(
        `## ${heading}`,
        actionItems.map(renderActionItem).join("\n"),
        table && renderTable(table),
        ...researchSummaries.map(renderResearch),
        ...[...advice, ...notes].map(escapeMarkdown),
      ),
  );
  return `${[`# ${escapeMarkdown(title)}`, escapeMarkdown(summary), ...blocks, ...compact(footnote).map(escapeMarkdown)].join("\n\n")}\n`;
}

const renderActionItem = (item: ActionItem): string =>
  [
    `- ${escapeMarkdown(describeActionItem(item))}${item.next ? ` → ${renderNextStep(item.next)}` : ""}`,
    // Two spaces at the end keep the lines apart.
    ...listDetailLines(item).map((line) => `  > ${escapeMarkdown(line)}  `),
  ].join("\n");

const renderResearch = ({ title, headline, facts }: ResearchSummary): string =>
  [
    `### ${escapeMarkdown(title)} (${headline})`,
    "",
    ...facts.map(([label, fact]) => `- ${escapeMarkdown(label)}: ${escapeMarkdown(fact)}`),
  ].join("\n");

function renderTable({ columns, rows }: Table): string {
  const hasNotes = rows.some(({ note }) => note);
  const headings = hasNotes ? [...columns, "Summary"] : columns;
  const lines = [
    headings.map(escapeMarkdown),
    headings.map(() => "---"),
    ...rows.map(({ cells, note = "" }) => (hasNotes ? [...cells, note] : cells).map(escapeMarkdown)),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

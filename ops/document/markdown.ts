import { compact } from "../format/compact.ts";
import type { Need } from "../report/action-items.ts";
import { oneLine } from "../terminal/print.ts";
import type { Dossier, Sheet, Table } from "./model.ts";
import { needInWords } from "./text.ts";

/** No markup, no link that a renderer would make by itself, and no list where a line starts like one. */
const text = (words: string): string =>
  oneLine(words).replace(/[\\`*_[\]<>|~&#$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, "\\$&");

const command = (next: string): string => (/^nightmill [^`]*$/.test(next) ? `\`${oneLine(next)}\`` : text(next));

export function sheetAsMarkdown({ title, summary, sections, footnote }: Sheet): string {
  const blocks = sections.flatMap(({ title: heading, needs = [], table, dossiers = [], advice = [], notes = [] }) =>
    compact(
      `## ${heading}`,
      needs.map(needItem).join("\n"),
      table && tableBlock(table),
      ...dossiers.map(dossierBlock),
      ...[...advice, ...notes].map(text),
    ),
  );
  return `${[`# ${text(title)}`, text(summary), ...blocks, ...compact(footnote).map(text)].join("\n\n")}\n`;
}

const needItem = (need: Need): string => `- ${text(needInWords(need))}${need.next ? ` → ${command(need.next)}` : ""}`;

const dossierBlock = ({ title, headline, facts }: Dossier): string =>
  [`### ${text(title)} (${headline})`, "", ...facts.map(([label, fact]) => `- ${text(label)}: ${text(fact)}`)].join(
    "\n",
  );

function tableBlock({ columns, rows }: Table): string {
  const lines = [columns.map(text), columns.map(() => "---"), ...rows.map(({ cells }) => cells.map(text))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

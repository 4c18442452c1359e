import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { formatOf, printSheet } from "../../cli/output-format.ts";
import { sheetAsMarkdown } from "../../document/markdown.ts";
import { statsSheet } from "../../stats/document.ts";
import { type StatsOptions, statsOf } from "../../stats/stats.ts";
import { withFacts } from "../../status/facts.ts";
import { printJson } from "../../terminal/print.ts";

export const run: CommandHandler<StatsOptions & { csv?: boolean; markdown?: boolean }> = async ({
  folder,
  options,
}) => {
  const format = formatOf(options, ["json", "csv", "markdown"]);
  const paths = findPaths(folder);
  const stats = await withFacts(paths, (facts) => statsOf(facts, paths, options));
  if (format === "json") printJson(stats);
  else if (format === "csv") process.stdout.write((await import("./csv.ts")).statsAsCsv(stats));
  else if (format === "markdown") process.stdout.write(sheetAsMarkdown(statsSheet(stats)));
  else printSheet(statsSheet(stats));
  return 0;
};

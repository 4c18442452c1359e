import { findPaths } from "../../config/paths.ts";
import { withFacts } from "../facts.ts";
import type { Command } from "../invocation.ts";
import { formatOf, printSheet } from "../morning/formats.ts";
import { sheetAsMarkdown } from "../morning/sheet-markdown.ts";
import { type StatsOptions, statsOf } from "../morning/stats.ts";
import { statsSheet } from "../morning/stats-sheet.ts";
import { printJson } from "../terminal.ts";

export const run: Command<StatsOptions & { csv?: boolean; markdown?: boolean }> = async ({ folder, options }) => {
  const format = formatOf(options, ["json", "csv", "markdown"]);
  const paths = findPaths(folder);
  const stats = await withFacts(paths, (facts) => statsOf(facts, paths, options));
  if (format === "json") printJson(stats);
  else if (format === "csv") process.stdout.write((await import("../morning/stats-csv.ts")).statsAsCsv(stats));
  else if (format === "markdown") process.stdout.write(sheetAsMarkdown(statsSheet(stats)));
  else printSheet(statsSheet(stats));
  return 0;
};

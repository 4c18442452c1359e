import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { chooseFormat, printDocument } from "../../cli/output-format.ts";
import { renderMarkdown } from "../../document/markdown.ts";
import { buildStatsDocument } from "../../stats/document.ts";
import { computeStats, type StatsOptions } from "../../stats/stats.ts";
import { withFacts } from "../../status/facts.ts";
import { printJson } from "../../terminal/print.ts";

export const run: CommandHandler<StatsOptions & { csv?: boolean; markdown?: boolean }> = async ({
  folder,
  options,
}) => {
  const format = chooseFormat(options, ["json", "csv", "markdown"]);
  const paths = findPaths(folder);
  const stats = await withFacts(paths, (facts) => computeStats(facts, paths, options));
  if (format === "json") printJson(stats);
  else if (format === "csv") process.stdout.write((await import("./csv.ts")).renderCsv(stats));
  else if (format === "markdown") process.stdout.write(renderMarkdown(buildStatsDocument(stats)));
  else printDocument(buildStatsDocument(stats));
  return 0;
};

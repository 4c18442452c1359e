import { findPaths } from "../../config/paths.ts";
import { withFacts } from "../facts.ts";
import type { Command } from "../invocation.ts";
import { formatOf, printSheet } from "../morning/formats.ts";
import type { PeriodOptions } from "../morning/period.ts";
import { nightOf, reportOf } from "../morning/report.ts";
import { AMPLE, ONE_SCREEN, reportSheet } from "../morning/report-sheet.ts";
import { sheetAsMarkdown } from "../morning/sheet-markdown.ts";
import { printJson } from "../terminal.ts";

type Options = PeriodOptions & { all?: boolean; markdown?: boolean; html?: boolean };

export const run: Command<Options> = ({ folder, options }) => {
  const format = formatOf(options, ["json", "markdown", "html"]);
  const paths = findPaths(folder);
  return withFacts(paths, async (facts) => {
    const period = nightOf(facts, options);
    if (format === "html") {
      const [{ pageDocument }, { morningView }] = await Promise.all([
        import("../web/document.ts"),
        import("../web/views/morning.ts"),
      ]);
      process.stdout.write(await pageDocument(await morningView(facts, paths, period)));
      return 0;
    }
    const report = await reportOf(facts, paths, period);
    if (format === "json") printJson(report);
    else if (format === "markdown") process.stdout.write(sheetAsMarkdown(reportSheet(report, AMPLE)));
    else printSheet(reportSheet(report, options.all ? AMPLE : ONE_SCREEN));
    return 0;
  });
};

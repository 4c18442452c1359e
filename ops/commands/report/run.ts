import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { formatOf, printSheet } from "../../cli/output-format.ts";
import type { PeriodOptions } from "../../cli/period.ts";
import { sheetAsMarkdown } from "../../document/markdown.ts";
import { AMPLE, ONE_SCREEN, reportSheet } from "../../report/document.ts";
import { nightOf, reportOf } from "../../report/report.ts";
import { withFacts } from "../../status/facts.ts";
import { printJson } from "../../terminal/print.ts";

type Options = PeriodOptions & { all?: boolean; markdown?: boolean; html?: boolean };

export const run: CommandHandler<Options> = ({ folder, options }) => {
  const format = formatOf(options, ["json", "markdown", "html"]);
  const paths = findPaths(folder);
  return withFacts(paths, async (facts) => {
    const period = nightOf(facts, options);
    if (format === "html") {
      const [{ pageDocument }, { morningView }] = await Promise.all([
        import("../../web/html.ts"),
        import("../../web/views/morning.ts"),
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

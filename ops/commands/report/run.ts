import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { chooseFormat, printDocument } from "../../cli/output-format.ts";
import type { PeriodOptions } from "../../cli/period.ts";
import { renderMarkdown } from "../../document/markdown.ts";
import { buildReportDocument, FULL_LIMITS, ONE_SCREEN_LIMITS } from "../../report/document.ts";
import { buildReport, resolveReportPeriod } from "../../report/report.ts";
import { withFacts } from "../../status/facts.ts";
import { printJson } from "../../terminal/print.ts";

type Options = PeriodOptions & { all?: boolean; markdown?: boolean; html?: boolean };

export const run: CommandHandler<Options> = ({ folder, options }) => {
  const format = chooseFormat(options, ["json", "markdown", "html"]);
  const paths = findPaths(folder);
  return withFacts(paths, async (facts) => {
    const period = resolveReportPeriod(facts, options);
    if (format === "html") {
      const [{ renderPageHtml }, { buildMorningView }] = await Promise.all([
        import("../../web/html.ts"),
        import("../../web/views/morning.ts"),
      ]);
      process.stdout.write(await renderPageHtml(await buildMorningView(facts, paths, period)));
      return 0;
    }
    const report = await buildReport(facts, paths, period);
    if (format === "json") printJson(report);
    else if (format === "markdown") process.stdout.write(renderMarkdown(buildReportDocument(report, FULL_LIMITS)));
    else printDocument(buildReportDocument(report, options.all ? FULL_LIMITS : ONE_SCREEN_LIMITS));
    return 0;
  });
};

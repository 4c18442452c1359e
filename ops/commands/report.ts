import { findPlaces } from "../../config/places.ts";
import { withFacts } from "../facts.ts";
import type { Command } from "../invocation.ts";
import { formatOf, printSheet } from "../morning/formats.ts";
import type { PeriodOptions } from "../morning/period.ts";
import { nightOf, reportOf } from "../morning/report.ts";
import { AMPLE, ONE_SCREEN, reportSheet } from "../morning/report-sheet.ts";
import { sheetAsMarkdown } from "../morning/sheet-markdown.ts";
import { printJson } from "../terminal.ts";

type Options = PeriodOptions & { all?: boolean; markdown?: boolean };

export const run: Command<Options> = ({ folder, options }) => {
  const format = formatOf(options, ["json", "markdown"]);
  const places = findPlaces(folder);
  return withFacts(places, async (facts) => {
    const report = await reportOf(facts, places, nightOf(facts, options));
    if (format === "json") printJson(report);
    else if (format === "markdown") process.stdout.write(sheetAsMarkdown(reportSheet(report, AMPLE)));
    else printSheet(reportSheet(report, options.all ? AMPLE : ONE_SCREEN));
    return 0;
  });
};

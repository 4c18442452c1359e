import { stringify } from "csv-stringify/sync";
import type { Stats } from "../../stats/stats.ts";
import { oneLine } from "../../terminal/print.ts";

type Figure = [measure: string, value: string | number];

/** One figure a line, ready for a pivot table. An unknown figure is an empty cell. */
export function renderCsv(stats: Stats): string {
  const rows = <Row extends object>(table: string, all: Row[], name: (row: Row) => string) =>
    all.flatMap((row) => flattenFigures(row).map((figure) => [table, oneLine(name(row)), ...figure]));
  const { extra, ...allRuns } = stats.builderRuns;
  const lines = [
    ...rows("period", [stats.period], () => "all"),
    ...rows("days", stats.days, ({ day }) => day),
    ...rows("landingTime", [stats.landingTime], () => "all"),
    ...rows("builders", stats.builders, ({ tier, model }) => `${tier} ${model}`),
    ...rows("builderRuns", [allRuns], () => "all"),
    ...rows("extraRuns", extra, ({ cause }) => cause),
    ...rows("gates", stats.gates, ({ gate }) => gate),
    ...rows("reviewers", stats.reviewers, ({ reviewer }) => reviewer),
    ...rows("stages", stats.stages, ({ stage }) => stage),
    ...rows("shadows", stats.shadows, ({ reviewer, reference }) => `${reviewer} against ${reference}`),
    ...rows("rot", stats.rot.groups, ({ group }) => group),
    ...rows("rotCoverage", stats.rot.coverage, ({ days }) => `${days} days`),
    ...rows("substance", stats.substance, ({ substance }) => substance),
    ...rows("lessons", stats.lessons, ({ text }) => text),
  ];
  // Quoted, because where the separator is a semicolon a spreadsheet would start a new cell inside the text.
  return stringify(lines, {
    header: true,
    columns: ["table", "row", "measure", "value"],
    escape_formulas: true,
    quoted_string: true,
  });
}

function flattenFigures(row: object, prefix = ""): Figure[] {
  return Object.entries(row).flatMap(([key, value]): Figure[] => {
    if (value !== null && typeof value === "object") return flattenFigures(value, `${prefix}${key}.`);
    return [[prefix + key, typeof value === "number" ? value : oneLine(String(value ?? ""))]];
  });
}

import { UserError } from "../../common/errors.ts";
import type { Sheet } from "../document/model.ts";
import { PLAIN, sheetAsText } from "../document/text.ts";
import { paint, print } from "../terminal/print.ts";

/** Which of these options was given; there can be only one. */
export function formatOf<Format extends string>(
  options: Partial<Record<Format, boolean>>,
  formats: Format[],
): Format | undefined {
  const given = formats.filter((format) => options[format]);
  if (given.length > 1)
    throw new UserError(`${given.map((format) => `--${format}`).join(" and ")} do not go together. Give one.`);
  return given[0];
}

export const printSheet = (sheet: Sheet): void =>
  print(...sheetAsText(sheet, { columns: process.stdout.columns || PLAIN.columns, paint }));

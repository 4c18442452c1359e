import { UserError } from "../../common/errors.ts";
import type { DocumentModel } from "../document/model.ts";
import { PLAIN_STYLE, renderText } from "../document/text.ts";
import { colorize, print } from "../terminal/print.ts";

/** Which of these options was given; there can be only one. */
export function chooseFormat<Format extends string>(
  options: Partial<Record<Format, boolean>>,
  formats: Format[],
): Format | undefined {
  const given = formats.filter((format) => options[format]);
  if (given.length > 1)
    throw new UserError(`${given.map((format) => `--${format}`).join(" and ")} cannot be combined. Give one.`);
  return given[0];
}

export const printDocument = (content: DocumentModel): void =>
  print(...renderText(content, { columns: process.stdout.columns || PLAIN_STYLE.columns, colorize }));

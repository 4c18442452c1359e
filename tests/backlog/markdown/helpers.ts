import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { scratchFolder } from "../../support/scratch.ts";

export const parseLines = (...lines) => parseTaskFile(lines.join("\n"));
export const buildableTitles = ({ tasks }) =>
  tasks.filter(({ done, problem }) => !done && !problem).map(({ title }) => title);

export function createTaskFile(text) {
  const file = join(scratchFolder(), "BACKLOG.md");
  if (text !== undefined) writeFileSync(file, text);
  return file;
}

export const textOf = (file) => readFileSync(file, "utf8");

/** Generates random text, made mostly of these pieces. */
export const randomText = (...pieces) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 6 }, fc.string({ unit: "binary", maxLength: 2 })),
      {
        maxLength: 30,
        size: "max",
      },
    )
    .map((parts) => parts.join(""));

// A program's output as a person or a model should read it.
import { stripVTControlCharacters } from "node:util";
import { maskSecrets } from "./secrets.ts";

export const GAP = "…";

/** The text as a terminal would leave it, without colours. It is masked again, since a colour may have split a secret. */
export function plainText(output: string): string {
  const lines = stripVTControlCharacters(output).split("\n").map(lastDrawingOf);
  return maskSecrets(lines.join("\n").replace(/[^\P{Cc}\n\t]/gu, ""));
}

/** A progress bar draws its line again after each carriage return. */
const lastDrawingOf = (line: string): string => line.split("\r").findLast(Boolean) ?? "";

/** At most this much of the text's end. It starts at a line, or at a word if the last line alone is too long. */
export function endOf(text: string, characters: number): string {
  if (text.length <= characters) return text;
  const end = text.slice(-characters - 1);
  const line = end.trimEnd().indexOf("\n");
  return end.slice(Math.max(0, line >= 0 ? line : end.trimEnd().search(/\s/)) + 1).replace(/^\p{Cs}/u, "");
}

/** At most this much of the text's start. It ends with a line, unless the first line alone is too long. */
export function startOf(text: string, characters: number): string {
  if (text.length <= characters) return text;
  const line = text.lastIndexOf("\n", characters);
  return text.slice(0, line > 0 ? line : characters).replace(/\p{Cs}$/u, "");
}

/** Leaves out the middle of a long text. Some runners give the error first, and others last. */
export const bothEndsOf = (text: string, characters: number): string =>
  text.length <= characters ? text : [startOf(text, characters / 2), GAP, endOf(text, characters / 2)].join("\n");

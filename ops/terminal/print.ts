import { stripVTControlCharacters, styleText } from "node:util";

/** Text from tasks, logs and models, with nothing left in it that a terminal would act on. */
export function stripControls(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

export const oneLine = (text: string): string => stripControls(text).replace(/\s+/g, " ").trim();

/** Expects text with no control characters. Does nothing when piped or under NO_COLOR. */
export function colorize(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(value: unknown): void {
  // JSON leaves the C1 controls unescaped, and some terminals act on them.
  const escaped = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, escaped));
}

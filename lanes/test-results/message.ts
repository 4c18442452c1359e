import { bothEndsOf, plainText } from "../../common/plain-text.ts";

const MESSAGE_CHARACTERS = 1500;

/** The stack frames of Node, of installed packages and of Rust's own library. */
const FOREIGN_FRAMES = [
  /^[\s#]+(at )?(async )?(\S+ \()?node:[\w/]+:\d+:\d+\)?$/,
  /^\s*(at |❯ ).*(node:|node_modules\/|\((<anonymous>|index \d+)\)|\/rustc\/)/,
  /^\s*\d+: \S*(rust_begin_unwind|core::|std::)/,
];

export const isForeignFrame = (line: string): boolean => FOREIGN_FRAMES.some((frame) => frame.test(line.slice(0, 500)));

/** A runner's account of one failure, cut down to what helps to fix it. */
export function tidyMessage(message: string): string | undefined {
  const lines = plainText(message).split("\n");
  const text = lines.flatMap((line) => (isForeignFrame(line) || !line.trim() ? [] : line.trimEnd())).join("\n");
  return bothEndsOf(text, MESSAGE_CHARACTERS) || undefined;
}

import { bothEndsOf, plainText } from "../../common/plain-text.ts";

const MESSAGE_CHARACTERS = 1500;

/** The stack frames of Node, of installed packages and of Rust's own library. */
const FOREIGN_FRAMES = [
  /^[\s#]+(at )?(async )?(\S+ \()?node:[\w/]+:\d+:\d+\)?$/,
  /^\s*(at |❯ ).*(node:|node_modules\/|\((<anonymous>|index \d+)\)|\/rustc\/)/,
  /^\s*\d+: \S*(rust_begin_unwind|core::|std::)/,
];

export const isForeignFrame = (line: string): boolean => FOREIGN_FRAMES.some((frame) => frame.test(line.slice(0, 500)));

/** pytest prints each function of the traceback whole. Its marked lines and their places say what failed. */
const PYTEST = { error: /^E {3}/, worthKeeping: /^(E |> |\S+:\d+: )/ };

/** A runner's account of one failure, cut down to what helps to fix it. */
export function tidyMessage(message: string): string | undefined {
  const all = plainText(message).split("\n");
  const isFromPytest = all.some((line) => PYTEST.error.test(line)) && all.some((line) => /\.py:\d+: /.test(line));
  const lines = isFromPytest ? all.filter((line) => PYTEST.worthKeeping.test(line.trimEnd())) : all;
  const text = lines.flatMap((line) => (isForeignFrame(line) || !line.trim() ? [] : line.trimEnd())).join("\n");
  return bothEndsOf(text, MESSAGE_CHARACTERS) || undefined;
}

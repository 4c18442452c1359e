import { endOf, GAP, startOf } from "../../common/plain-text.ts";
import { isForeignFrame } from "./message.ts";

const EXCERPT_CHARACTERS = 6000;
/** Most tools sum up at the end. */
const END_CHARACTERS = 1500;
const LINE_CHARACTERS = 400;
const LINES_BEFORE = 2;
const LINES_AFTER = 12;
/** The least that counts as a repeated passage. */
const PASSAGE = { lines: 3, characters: 60 };

// These only choose what is shown. The exit code has decided already.
const FAILURE =
  /\b(FAIL(ED|URES?)?|ERROR|\w*(Error|Exception)|panic(ked)?|Traceback|not ok)\b|\b(error|fatal)[:[ ]|\d+ failing|[✗✖✘×●]|^E {2}/;
const PASS = /^\s*([✓✔√]|ok\b|PASS\b|--- PASS|=== RUN|# Subtest)|\bPASSED\b|\.\.\. ok$/;

/** What a failed command's plain log says went wrong: all of a short one, or else its first errors and its end. */
export function excerptOf(log: string): string {
  const lines = readableLines(log);
  const whole = lines.join("\n");
  if (whole.length <= EXCERPT_CHARACTERS) return withoutRepeats(whole);
  const endsFrom = lines.length - endOf(whole, END_CHARACTERS).split("\n").length;
  const errors = startOf(findErrors(lines.slice(0, endsFrom)), EXCERPT_CHARACTERS - END_CHARACTERS);
  const end = errors ? lines.slice(endsFrom).join("\n") : endOf(whole, EXCERPT_CHARACTERS);
  return withoutRepeats([errors, GAP, end].filter(Boolean).join("\n"));
}

/** Many runners print each failure as it happens, and again at the end. */
function withoutRepeats(text: string): string {
  const lines = text.split("\n");
  const seen = new Set<string>();
  let repeatsUntil = 0;
  const kept = lines.map((line, index) => {
    const passage = lines
      .slice(index, index + PASSAGE.lines)
      .map((one) => one.trim())
      .join("\n");
    if (passage.length >= PASSAGE.characters && seen.has(passage)) repeatsUntil = index + PASSAGE.lines;
    seen.add(passage);
    return index < repeatsUntil ? GAP : line;
  });
  return kept.filter((line, index) => line !== GAP || kept[index - 1] !== GAP).join("\n");
}

const readableLines = (log: string): string[] =>
  log
    .split("\n")
    .map((line) => line.trimEnd())
    .filter((line, index, all) => line && line !== all[index - 1] && !isForeignFrame(line))
    .map((line) => (line.length > LINE_CHARACTERS ? startOf(line, LINE_CHARACTERS) + GAP : line));

/** Each distinct line that reads like a failure, with the lines around it. */
function findErrors(lines: string[]): string {
  const seen = new Set<string>();
  const shown: string[] = [];
  let next = 0;
  for (const [index, line] of lines.entries()) {
    if (shown.length > EXCERPT_CHARACTERS) break;
    if (seen.has(line) || !FAILURE.test(line) || PASS.test(line)) continue;
    seen.add(line);
    const from = Math.max(next, index - LINES_BEFORE);
    if (from > next) shown.push(GAP);
    next = index + 1 + LINES_AFTER;
    shown.push(...lines.slice(from, next).filter((near) => !PASS.test(near)));
  }
  return shown.join("\n");
}

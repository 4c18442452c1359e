import { stripVTControlCharacters } from "node:util";
import type { BuilderStatus, ClosingMessage } from "../../ledger/events/task.ts";

/** A program's message is all that it printed, so only the end is its summary. */
const SUMMARY_CHARACTERS = 4000;
const LINE_CHARACTERS = 1000;
const SUBJECT_CHARACTERS = 200;
/** How many of the last lines may be closing lines. A model may add a sentence or a list after them. */
const CLOSING_LINES_MAX = 12;
/** Models like to put such lines in a list, in bold or in backticks. */
const CLOSING_LINE = /^\W{0,6}(STATUS|SUBJECT|QUESTION|LESSON)[*_`]{0,2}:(?:[*_`]{0,2} |[*_]{2})? *(.*)$/;
const STATUSES: Record<string, BuilderStatus> = {
  done: "done",
  complete: "done",
  completed: "done",
  "nothing-to-do": "nothing-to-do",
  "too-big": "too-big",
};

/** Divides a builder's last message into its summary and its closing lines. */
export function parseClosingMessage(text: string): ClosingMessage {
  const lines = stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim()
    .split("\n");
  const filled = lines.flatMap((line, at) => (line.trim() ? at : []));
  const first = filled.at(-CLOSING_LINES_MAX) ?? 0;
  const found: Record<string, string> = {};
  const rest = lines.filter((line, at) => {
    const [, word, value = ""] = (at >= first && CLOSING_LINE.exec(line)) || [];
    // A program that echoes its prompt repeats the placeholders.
    if (word && /^[^<\s]/.test(value)) found[word] = value.trim().slice(0, LINE_CHARACTERS);
    return !word;
  });
  return {
    summary:
      clip(
        rest
          .join("\n")
          .replace(/```\w*\s*```\s*$/, "")
          .trim(),
      ) || undefined,
    status: found.STATUS === undefined ? undefined : toStatus(found.STATUS),
    subject: found.SUBJECT?.replace(/^([`"*]+)(.*)\1$|^([^`*]*)[`*]+$/, "$2$3").slice(0, SUBJECT_CHARACTERS),
    question: /^(none|n\/a|no|-)\W*$/i.test(found.QUESTION ?? "") ? undefined : found.QUESTION,
    lesson: found.LESSON,
  };
}

/** A builder's word can only make a task less done, so a status that is not understood is not `done`. */
function toStatus(value: string): BuilderStatus {
  const [words = ""] = /[a-z]+(?:[ _-][a-z]+)*/.exec(value.toLowerCase()) ?? [];
  const key = words.replace(/[ _]/g, "-");
  return Object.hasOwn(STATUSES, key) ? (STATUSES[key] ?? "partial") : "partial";
}

function clip(summary: string): string {
  if (summary.length <= SUMMARY_CHARACTERS) return summary;
  return `…\n${summary.slice(-SUMMARY_CHARACTERS).replace(/^.*\n/, "")}`;
}

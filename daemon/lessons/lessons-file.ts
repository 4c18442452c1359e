import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { LESSONS_FILE, type Task } from "../../backlog/task.ts";
import { readTaskFile } from "../../backlog/task-file.ts";
import { toOneLine } from "../../common/format.ts";
import type { Checkout } from "../../lanes/git/checkout.ts";
import { prepareTaskFile } from "../../lanes/git/untracked.ts";

const PROMPT_CHARACTERS = 1500;
const LESSON_CHARACTERS = 300;
const ORIGIN = / \(from: ([^()]*)\)$/;
const COMMON = new Set("the and for with that this from add use not are you when into make all its has".split(" "));

const wordsOf = (text: string): Set<string> =>
  new Set(
    (text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [])
      .filter((word) => !COMMON.has(word))
      .map((word) => word.replace(/s$/, "")),
  );

function readLessons(checkout: string): string[] {
  const lines = (readTaskFile(join(checkout, LESSONS_FILE)) ?? "").split("\n");
  return lines.flatMap((line) => /^\s*[-*+]\s+(\S.*)/.exec(line)?.[1]?.trim() ?? []);
}

/** The lessons that share most words with a task, up to a fixed size. One that names no origin is for every task. */
export function lessonsFor(checkout: string, task: Task): string[] {
  const words = wordsOf([task.title, task.details, task.section, ...task.scope, ...task.checks].join(" "));
  const scored = readLessons(checkout).map((line, position) => {
    const shared = [...wordsOf(line.replace(" (from: ", " "))].filter((word) => words.has(word)).length;
    return { text: line.replace(ORIGIN, ""), score: shared + (ORIGIN.test(line) ? 0 : 0.5), position };
  });
  let room = PROMPT_CHARACTERS;
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.position - a.position)
    .flatMap(({ text }) => {
      if (text.length > room) return [];
      room -= text.length;
      return [text];
    });
}

/** Returns the lesson as it was written, or nothing if the file has it already. */
export function appendLesson(checkout: Checkout, lesson: { text: string; origin?: string }): string | undefined {
  const shorten = (text: string) => toOneLine(text).slice(0, LESSON_CHARACTERS);
  const text = shorten(lesson.text);
  if (readLessons(checkout.folder).some((line) => line.replace(ORIGIN, "") === text)) return undefined;
  const file = prepareTaskFile(checkout, LESSONS_FILE);
  const before = readTaskFile(file);
  const start = before === undefined ? "# Lessons\n\n" : before.endsWith("\n") ? "" : "\n";
  const origin = lesson.origin ? ` (from: ${shorten(lesson.origin).replace(/[()]/g, "")})` : "";
  appendFileSync(file, `${start}- ${text}${origin}\n`);
  return text;
}

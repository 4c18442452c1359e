import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { readTaskFile } from "../../backlog/markdown/task-file.ts";
import { LESSONS_FILE, type Task } from "../../backlog/task.ts";
import { inOneLine } from "../../common/phrases.ts";
import type { Paths } from "../../config/paths.ts";
import { prepareTaskFile } from "../../lanes/git/untracked.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { Event } from "../../ledger/events/event.ts";
import { park } from "./parking-lot.ts";

const PROMPT_CHARACTERS = 1500;
const LESSON_CHARACTERS = 300;
const RECURS_ON_TASKS = 3;
const ORIGIN = / \(from: ([^()]*)\)$/;
const COMMON = new Set("the and for with that this from add use not are you when into make all its has".split(" "));

const wordsOf = (text: string): Set<string> =>
  new Set(
    (text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [])
      .filter((word) => !COMMON.has(word))
      .map((word) => word.replace(/s$/, "")),
  );

function readLessons({ checkout }: Paths): string[] {
  const lines = (readTaskFile(join(checkout, LESSONS_FILE)) ?? "").split("\n");
  return lines.flatMap((line) => /^\s*[-*+]\s+(\S.*)/.exec(line)?.[1]?.trim() ?? []);
}

/** The lessons that share most words with a task, within a fixed size. One that names no origin is for every task. */
export function lessonsFor(paths: Paths, task: Task): string[] {
  const words = wordsOf([task.title, task.details, task.section, ...task.scope, ...task.checks].join(" "));
  const scored = readLessons(paths).map((line, age) => {
    const shared = [...wordsOf(line.replace(" (from: ", " "))].filter((word) => words.has(word)).length;
    return { text: line.replace(ORIGIN, ""), score: shared + (ORIGIN.test(line) ? 0 : 0.5), age };
  });
  let room = PROMPT_CHARACTERS;
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.age - a.age)
    .flatMap(({ text }) => {
      if (text.length > room) return [];
      room -= text.length;
      return [text];
    });
}

/** Writes down what a repair has taught, and what keeps going wrong. */
export function learnFrom(workshop: Workshop, event: Event): void {
  const { ledger } = workshop;
  if (event.kind === "task.landed") {
    const { lesson, lastFailure, title } = ledger.task(event.task) ?? {};
    if (lesson && lastFailure) write(workshop, event.task, { topic: lastFailure.topic, text: lesson, origin: title });
  }
  const recurring = recurringFault(workshop, event);
  if (recurring && write(workshop, recurring.task, recurring))
    park(workshop, recurring.task, recurring.fix, "a fault that recurs");
}

/** A red gate is ordinary. The same refusal or the same fault of the machine on several tasks is not. */
function recurringFault(
  { ledger }: Workshop,
  event: Event,
): { task: string; topic: string; text: string; origin?: string; fix: string } | undefined {
  const recurs = (events: { task: string }[]) => new Set(events.map(({ task }) => task)).size >= RECURS_ON_TASKS;
  if (event.kind === "task.failed" && event.stage === "contract") {
    const { task, topic, reason } = event;
    if (!recurs(ledger.latest("task.failed", 100).filter((other) => other.reason === reason))) return undefined;
    return {
      task,
      topic,
      text: `Several tasks were refused for this: ${reason}`,
      fix: `Find out why builders keep running into this: ${reason}`,
    };
  }
  if (event.kind !== "task.faulted") return undefined;
  const gist = (reason: string) => reason.replace(/ \(log: .*/s, "");
  if (!recurs(ledger.latest("task.faulted", 100).filter((other) => gist(other.reason) === gist(event.reason))))
    return undefined;
  const what = gist(event.reason);
  return {
    task: event.task,
    topic: "fault",
    origin: "the machine",
    text: `A fault recurs: ${what}`,
    fix: `Mend the cause of this recurring fault: ${what}`,
  };
}

/** False if the lesson is there already. */
function write(
  { ledger, paths, clone }: Workshop,
  task: string,
  lesson: { topic: string; text: string; origin?: string },
): boolean {
  const inLine = (text: string) => inOneLine(text).slice(0, LESSON_CHARACTERS);
  const text = inLine(lesson.text);
  if (readLessons(paths).some((line) => line.replace(ORIGIN, "") === text)) return false;
  const file = prepareTaskFile(clone.checkout, LESSONS_FILE);
  const before = readTaskFile(file);
  const start = before === undefined ? "# Lessons\n\n" : before.endsWith("\n") ? "" : "\n";
  const origin = lesson.origin ? ` (from: ${inLine(lesson.origin).replace(/[()]/g, "")})` : "";
  appendFileSync(file, `${start}- ${text}${origin}\n`);
  ledger.append({ kind: "lesson.written", task, topic: lesson.topic, text });
  return true;
}

import type { TaskLine } from "../task.ts";
import { DEPENDENCY_IN_SENTENCE, DEPENDS_ON_NUMBER } from "./dependencies.ts";
import { type Entry, readEntries, TASK_BYTES_MAX } from "./entries.ts";
import type { Outline } from "./outline.ts";
import type { Numbering } from "./tags.ts";

/** `T012` or `#T12` as the first word, or `#T12` with only tags after it. */
const OWN_NUMBER = /^\s*[*_]*#?(T\d+)\b| #(T\d+)(?=\s*$|\s+(?:[#(⚙[<]|(?:run|check):|\w+:\S))/;

function numberOf(words: string): string | undefined {
  const match = OWN_NUMBER.exec(words.replace(DEPENDENCY_IN_SENTENCE, ""));
  return match?.[1] ?? match?.[2];
}

/** Whether `#T2` is a tier or a task's number, which depends on the whole file. */
export function detectNumbering(outline: Outline): Numbering {
  if (!/#T\d/.test(outline.lines.text)) return "tiers";
  const numbers: number[] = [];
  let waits = false;
  const collectNumbers = ({ box, body }: Entry): void => {
    const words = box.rest.slice(0, TASK_BYTES_MAX).replace(/`[^`]*`/g, "");
    waits ||= DEPENDS_ON_NUMBER.test(words) || body.some(({ text, fenced }) => !fenced && DEPENDS_ON_NUMBER.test(text));
    const number = numberOf(words);
    if (number && words.includes(`#${number}`)) numbers.push(Number(number.slice(1)));
  };
  readEntries(outline, collectNumbers, () => {});
  if (waits) return "numbers";
  // A single #T4 is more likely a mistyped tier.
  if (numbers.some((number) => number > 9) || numbers.filter((number) => number > 3).length > 1) {
    const likeTiers = numbers.filter((number) => number <= 3);
    return new Set(likeTiers).size === likeTiers.length ? "numbers" : "unclear";
  }
  return numbers.length > 1 && numbers.every((number, at) => number === at + 1) ? "unclear" : "tiers";
}

/**
 * Turns the numbers that tasks wait for into ids. The number itself cannot be the id: the next plan starts at T1
 * again, and its tasks would count as already landed.
 */
export function resolveNumbers(tasks: TaskLine[]): void {
  const waiting = tasks.filter(({ after }) => after.some((name) => /^T\d+$/.test(name)));
  if (waiting.length === 0) return;
  const ids = new Set(tasks.map(({ id }) => id));
  const tasksByNumber = new Map<string, TaskLine[]>();
  for (const task of tasks) {
    const number = numberOf(task.title);
    if (number && !ids.has(number)) tasksByNumber.set(number, [...(tasksByNumber.get(number) ?? []), task].slice(0, 2));
  }
  for (const task of waiting) {
    const resolved = task.after.map((name) => {
      const [first, second] = tasksByNumber.get(name) ?? [];
      if (first && second && !task.done) {
        task.problem ??= `This waits for ${name}, the number of both line ${first.line} and line ${second.line}. Renumber one.`;
      }
      return first?.id ?? name;
    });
    task.after = [...new Set(resolved)];
  }
}

import type { TaskLine } from "../task.ts";
import { type Entry, readEntries, TASK_BYTES_MAX } from "./entries.ts";
import type { Outline } from "./outline.ts";
import type { Numbering } from "./tags.ts";
import { WAIT_FOR_NUMBER, WAIT_IN_SENTENCE } from "./waits.ts";

/** `T012` or `#T12` as the first word, or `#T12` with only tags behind it. */
const OWN_NUMBER = /^\s*[*_]*#?(T\d+)\b| #(T\d+)(?=\s*$|\s+(?:[#(⚙[<]|(?:run|check):|\w+:\S))/;

function numberOf(words: string): string | undefined {
  const match = OWN_NUMBER.exec(words.replace(WAIT_IN_SENTENCE, ""));
  return match?.[1] ?? match?.[2];
}

/** Whether `#T2` is a tier or a task's number, which only the whole file can tell. */
export function numberingOf(outline: Outline): Numbering {
  if (!/#T\d/.test(outline.lines.text)) return "tiers";
  const numbers: number[] = [];
  let waits = false;
  const survey = ({ box, body }: Entry): void => {
    const words = box.rest.slice(0, TASK_BYTES_MAX).replace(/`[^`]*`/g, "");
    waits ||= WAIT_FOR_NUMBER.test(words) || body.some(({ text, fenced }) => !fenced && WAIT_FOR_NUMBER.test(text));
    const number = numberOf(words);
    if (number && words.includes(`#${number}`)) numbers.push(Number(number.slice(1)));
  };
  readEntries(outline, survey, () => {});
  if (waits) return "numbers";
  // A single #T4 is more likely a slip.
  if (numbers.some((number) => number > 9) || numbers.filter((number) => number > 3).length > 1) {
    const likeTiers = numbers.filter((number) => number <= 3);
    return new Set(likeTiers).size === likeTiers.length ? "numbers" : "unclear";
  }
  return numbers.length > 1 && numbers.every((number, at) => number === at + 1) ? "unclear" : "tiers";
}

/**
 * Turns the numbers that tasks wait for into ids. A number is not itself the id, because the next plan starts at T1
 * again, and a landed id stays landed.
 */
export function resolveNumbers(tasks: TaskLine[]): void {
  const waiting = tasks.filter(({ after }) => after.some((name) => /^T\d+$/.test(name)));
  if (waiting.length === 0) return;
  const ids = new Set(tasks.map(({ id }) => id));
  const bearers = new Map<string, TaskLine[]>();
  for (const task of tasks) {
    const number = numberOf(task.title);
    if (number && !ids.has(number)) bearers.set(number, [...(bearers.get(number) ?? []), task].slice(0, 2));
  }
  for (const task of waiting) {
    const resolved = task.after.map((name) => {
      const [first, second] = bearers.get(name) ?? [];
      if (first && second && !task.done) {
        task.problem ??= `This waits for ${name}, the number of both line ${first.line} and line ${second.line}. Renumber one.`;
      }
      return first?.id ?? name;
    });
    task.after = [...new Set(resolved)];
  }
}

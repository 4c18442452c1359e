import { hash } from "node:crypto";
import type { Task } from "./task.ts";

const ID_LENGTH_MAX = 64;
const ID = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;
const REFUSED_BY_GIT_OR_WINDOWS = /\.\.|\.$|\.lock$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;
const SLUG_WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,23}/gu;
const STOP_WORDS = new Set(["a", "an", "the", "to", "of", "in", "on", "for", "and"]);

export const isStopWord = (word: string): boolean => STOP_WORDS.has(word);

export const ID_RULE = `Use up to ${ID_LENGTH_MAX} letters and digits, with "-", "_" or "." between them, and no name that git or Windows reserves.`;

export const isValidId = (id: string): boolean =>
  id.length <= ID_LENGTH_MAX && ID.test(id) && !REFUSED_BY_GIT_OR_WINDOWS.test(id);

/** Printable ASCII with single spaces is already normalized, so most text can skip that slow step. */
export const MAY_NEED_NORMALIZING = /[^ -~]| {2}/;

/** Gives the same result for titles that differ only in case, spacing or Unicode form. */
export function normalizeTitle(title: string): string {
  if (!MAY_NEED_NORMALIZING.test(title)) return title.toLowerCase().trim();
  return title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s{2,}/g, " ")
    .trim();
}

/**
 * Eight base-36 digits of the text's SHA-1, for task ids and content hashes. Ledgers and commits store these, so the
 * values must never change. Formatted in two halves, because small integers are formatted many times faster.
 */
export function base36Hash(text: string): string {
  const number = Number.parseInt(hash("sha1", text).slice(0, 13), 16);
  return toFourDigits(number / 36 ** 4) + toFourDigits(number);
}

const toFourDigits = (value: number): string => ((value % 36 ** 4) | 0).toString(36).padStart(4, "0");

/** The id of a task that has no `id:` tag: the first words of its title, and a hash of the title. */
export function deriveId(title: string): string {
  // Whether `#T2` is a tier or part of the title depends on the other lines, but the id must not depend on them.
  const normalized = normalizeTitle(title.includes("#T") ? title.replace(/(^| )#T\d(?= |$)/g, "") : title);
  return `${slugify(normalized)}-${base36Hash(normalized)}`;
}

/** Whether the id was written, and not derived from the title. */
export const hasOwnId = ({ id, title }: { id: string; title: string }): boolean => id !== deriveId(title);

/** The id of the second or a later task whose line gives itself the same id. No written or derived id has an `@`. */
export const reusedId = (id: string, count: number | ""): string => `${id}@${count}`;

/** A short id with no hash. A number is appended if the id is taken or not valid. */
export function findFreeId(title: string, taken: (id: string) => boolean): string {
  return numberUntilFree(slugify(normalizeTitle(title)), (id) => !isValidId(id) || taken(id));
}

export function numberUntilFree(slug: string, taken: (id: string) => boolean): string {
  let id = slug;
  for (let number = 2; taken(id); number++) id = `${slug}-${number}`;
  return id;
}

function slugify(normalized: string): string {
  const words = normalized.slice(0, 200).match(SLUG_WORD) ?? [];
  let slug = "";
  for (const word of words) {
    if (isStopWord(word)) continue;
    if (slug && slug.length + word.length >= 28) break;
    slug += slug ? `-${word}` : word;
  }
  return slug || "task";
}

/** Makes the tasks name each other by their new ids. */
export function renameReferences(tasks: Pick<Task, "after" | "stepOf">[], renamed: Map<string, string>): void {
  for (const task of tasks) {
    task.after = task.after.map((id) => renamed.get(id) ?? id);
    task.stepOf &&= renamed.get(task.stepOf) ?? task.stepOf;
  }
}

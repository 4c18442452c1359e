import { hash } from "node:crypto";

const ID_LENGTH_MAX = 64;
const ID = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;
const REFUSED_BY_GIT_OR_WINDOWS = /\.\.|\.$|\.lock$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;
const SLUG_WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,23}/gu;
const FILLER = new Set(["a", "an", "the", "to", "of", "in", "on", "for", "and"]);

export const ID_RULE = `Use up to ${ID_LENGTH_MAX} letters and digits, with "-", "_" or "." between them, and no name that git or Windows reserves.`;

export const isValidId = (id: string): boolean =>
  id.length <= ID_LENGTH_MAX && ID.test(id) && !REFUSED_BY_GIT_OR_WINDOWS.test(id);

/** Text without these has one Unicode form and one spacing. */
export const MAY_VARY = /[^ -~]| {2}/;

/** The same for titles that differ only in case, spacing or Unicode form. */
export function normalTitle(title: string): string {
  if (!MAY_VARY.test(title)) return title.toLowerCase().trim();
  return title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s{2,}/g, " ")
    .trim();
}

/** Eight base-36 digits, made in two halves because small integers are printed many times faster. */
export function digest(text: string): string {
  const number = Number.parseInt(hash("sha1", text).slice(0, 13), 16);
  return fourDigits(number / 36 ** 4) + fourDigits(number);
}

const fourDigits = (value: number): string => ((value % 36 ** 4) | 0).toString(36).padStart(4, "0");

export function derivedId(title: string): string {
  // Whether `#T2` is a tier or part of the title depends on the other lines, and the id must not.
  const normal = normalTitle(title.includes("#T") ? title.replace(/(^| )#T\d(?= |$)/g, "") : title);
  return `${slugOf(normal)}-${digest(normal)}`;
}

/** A short name with no hash, numbered if need be. */
export function freeId(title: string, taken: (id: string) => boolean): string {
  const slug = slugOf(normalTitle(title));
  let id = slug;
  for (let number = 2; !isValidId(id) || taken(id); number++) id = `${slug}-${number}`;
  return id;
}

function slugOf(normal: string): string {
  const words = normal.slice(0, 200).match(SLUG_WORD) ?? [];
  let slug = "";
  for (const word of words) {
    if (FILLER.has(word)) continue;
    if (slug && slug.length + word.length >= 28) break;
    slug += slug ? `-${word}` : word;
  }
  return slug || "task";
}

import { hash } from "node:crypto";

const ID_LENGTH_MAX = 64;
const ID = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;
const REFUSED_BY_GIT_OR_WINDOWS = /\.\.|\.$|\.lock$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;
const FILLER = new Set(["a", "an", "the", "to", "of", "in", "on", "for", "and"]);

export const ID_RULE = `Use up to ${ID_LENGTH_MAX} letters and digits, with "-", "_" or "." between them, and no name that git or Windows reserves.`;

export const isValidId = (id: string): boolean =>
  id.length <= ID_LENGTH_MAX && ID.test(id) && !REFUSED_BY_GIT_OR_WINDOWS.test(id);

/** The same for titles that differ only in case, spacing or Unicode form. */
export const normalTitle = (title: string): string =>
  title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s{2,}/g, " ")
    .trim();

export const digest = (text: string): string =>
  Number.parseInt(hash("sha1", text).slice(0, 13), 16).toString(36).padStart(8, "0").slice(-8);

export function derivedId(title: string): string {
  const normal = normalTitle(title);
  return `${slugOf(normal)}-${digest(normal)}`;
}

/** A short name with no hash, numbered if need be. */
export function freeId(title: string, taken: (id: string) => boolean): string {
  const slug = slugOf(normalTitle(title));
  let id = slug;
  for (let number = 2; !isValidId(id) || taken(id); number++) id = `${slug}-${number}`;
  return id;
}

/** No written or derived id has a `+`, so this one is free. */
export const repeatId = (id: string, nth: number): string => `${id}+${nth}`;

function slugOf(normal: string): string {
  const words = normal.slice(0, 200).match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,23}/gu) ?? [];
  let slug = "";
  for (const word of words) {
    if (FILLER.has(word)) continue;
    if (slug && slug.length + word.length >= 28) break;
    slug += slug ? `-${word}` : word;
  }
  return slug || "task";
}

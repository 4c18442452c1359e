import { existsSync, readFileSync, statSync } from "node:fs";
import { PastLimit, UserError } from "./errors.ts";

/** Reads a file that the owner wrote. A byte-order mark is kept, so that offsets match the file. */
export function readTextFile(file: string, limit: { megabytes: number; what: string }): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new UserError(`${file} is not a file. Name ${limit.what}.`);
  if (stats.size > limit.megabytes * 2 ** 20) {
    throw new PastLimit(`${file} is past the limit of ${limit.megabytes} MB for ${limit.what}. Make it smaller.`);
  }
  return decodeText(readFileSync(file), file);
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Reads a small file that Nightmill, git or the system wrote. A missing file reads as empty. */
export const readTextOrEmpty = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");

/** A larger file is data, and not settings. */
export const SETTINGS_BYTES_MAX = 64 * 1024;

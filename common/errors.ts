import { distance } from "fastest-levenshtein";

/** Bad usage, config or input (exit 2). The message says where, what, and what to do. */
export class UserError extends Error {}

/** Input past a stated limit. */
export class PastLimit extends UserError {}

/** The request was valid, but carrying it out failed (exit 1). */
export class Failure extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** ` Did you mean "x"?` for the nearest known word, or an empty string when none is close. */
export function didYouMean(word: string, known: Iterable<string>): string {
  let nearest: string | undefined;
  let fewestEdits = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of known) {
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < fewestEdits) {
      nearest = candidate;
      fewestEdits = edits;
    }
  }
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}

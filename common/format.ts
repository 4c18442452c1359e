// Shared formats for counts, lists, commits and file locations in messages.

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function listSome(names: readonly string[], most = 5): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

export const shortCommit = (commit: string): string => commit.slice(0, 7);

export function formatLocation(place: { file: string; fileInFolder?: string; line?: number }): string {
  const file = place.fileInFolder ? `${place.file}/${place.fileInFolder}` : place.file;
  return place.line ? `${file}:${place.line}` : file;
}

/** Removes line breaks and control characters, so that the text fits one line of a file or a commit's subject. */
export const toOneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;

/** Shortens the text to at most `length` UTF-16 units, without splitting a surrogate pair. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** A short excerpt in double quotes, for a message. */
export const quoted = (text: string): string => JSON.stringify(truncate(text, 80));

/** Drops the falsy values, so that a list can have entries of the form `condition && "text"`. */
export const compact = (...parts: (string | false | 0 | null | undefined)[]): string[] =>
  parts.filter((part): part is string => Boolean(part));

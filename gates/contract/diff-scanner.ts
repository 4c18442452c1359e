/** A place in one version of a file that a matcher flags, such as a secret or a skipped test. */
export interface Match {
  path: string;
  line: number;
  /** What was found. It never quotes the file, which may contain a secret. */
  description: string;
  /** Keys that identify the same match in the other version, the most reliable first. */
  keys: string[];
}

export interface SourceFile {
  path: string;
  text: string;
  lines: string[];
}

type Matcher = (source: SourceFile) => Match[] | Promise<Match[]>;

const MATCHES_PER_FILE = 10;

/**
 * Runs a matcher on both versions of each changed file, to find the matches that a change adds or removes.
 * A match that only moved, even to another file, counts as neither.
 */
export class DiffScanner {
  readonly #matcher: Matcher;
  readonly #before: Match[][] = [];
  readonly #after: Match[][] = [];

  constructor(matcher: Matcher) {
    this.#matcher = matcher;
  }

  async compare(old: SourceFile, now: SourceFile): Promise<void> {
    if (old.text) this.#before.push(await this.#matcher(old));
    if (now.text) this.#after.push(await this.#matcher(now));
  }

  added(): Match[] {
    return limitPerFile(findUnpaired(this.#after.flat(), this.#before.flat()));
  }

  removed(): Match[] {
    return limitPerFile(findUnpaired(this.#before.flat(), this.#after.flat()));
  }
}

/** For each description, keeps one match per line and a few per file. */
function limitPerFile(matches: Match[]): Match[] {
  const reported = new Map<string, number[]>();
  return matches.filter(({ path, description, line }) => {
    const kind = `${path}\0${description}`;
    const lines = reported.get(kind) ?? [];
    if (lines.length === MATCHES_PER_FILE || lines.includes(line)) return false;
    reported.set(kind, [...lines, line]);
    return true;
  });
}

/** The matches with no counterpart among `others`. Each of those pairs with at most one match, in any file. */
function findUnpaired(matches: Match[], others: Match[]): Match[] {
  const paired = new Set<Match>();
  let unpaired = matches;
  for (let rank = 0; unpaired.some(({ keys }) => rank < keys.length); rank++) {
    const candidates = new Map<string, Match[]>();
    for (const other of others.toReversed()) {
      if (paired.has(other) || rank >= other.keys.length) continue;
      const key = `${other.description}\0${other.keys[rank]}`;
      if (!candidates.get(key)?.push(other)) candidates.set(key, [other]);
    }
    unpaired = unpaired.filter(({ description, keys }) => {
      const counterpart = candidates.get(`${description}\0${keys[rank]}`)?.pop();
      if (counterpart) paired.add(counterpart);
      return !counterpart;
    });
  }
  return unpaired;
}

/** Returns a function that maps an offset in the text to its line number, counted from 1. */
export function createLineFinder(text: string): (offset: number) => number {
  let line = 1;
  let end = text.indexOf("\n");
  let last = 0;
  return (offset) => {
    if (offset < last) {
      line = 1;
      end = text.indexOf("\n");
    }
    for (last = offset; end >= 0 && end < offset; end = text.indexOf("\n", end + 1)) line++;
    return line;
  };
}

/** One match for each line that fits the pattern, with the line's text as its key. */
export const matchLines = ({ path, lines }: SourceFile, pattern: RegExp, description: string): Match[] =>
  lines.flatMap((text, at) => (pattern.test(text) ? { path, line: at + 1, description, keys: [text.trim()] } : []));

/** Something of note in one version of a file. */
export interface Sighting {
  path: string;
  line: number;
  /** What it is, in words that hold nothing from the file. */
  what: string;
  /** Ways to know it again in the other version, the surest first. */
  keys: string[];
}

export interface Source {
  path: string;
  text: string;
  lines: string[];
}

type Scanner = (source: Source) => Sighting[] | Promise<Sighting[]>;

const REPORTS_PER_FILE = 10;

/** What one scanner sees in a change, before and after. What only moved, even to another file, is neither added nor removed. */
export class Lookout {
  readonly #scan: Scanner;
  readonly #before: Sighting[][] = [];
  readonly #after: Sighting[][] = [];

  constructor(scan: Scanner) {
    this.#scan = scan;
  }

  async compare(old: Source, now: Source): Promise<void> {
    if (old.text) this.#before.push(await this.#scan(old));
    if (now.text) this.#after.push(await this.#scan(now));
  }

  added(): Sighting[] {
    return firstFew(unmatched(this.#after.flat(), this.#before.flat()));
  }

  removed(): Sighting[] {
    return firstFew(unmatched(this.#before.flat(), this.#after.flat()));
  }
}

/** One of a kind for a line, and a few for a file. */
function firstFew(sightings: Sighting[]): Sighting[] {
  const reported = new Map<string, number[]>();
  return sightings.filter(({ path, what, line }) => {
    const kind = `${path}\0${what}`;
    const lines = reported.get(kind) ?? [];
    if (lines.length === REPORTS_PER_FILE || lines.includes(line)) return false;
    reported.set(kind, [...lines, line]);
    return true;
  });
}

/** The sightings with no counterpart among the others. Each of those answers for one, in whichever file it is. */
function unmatched(sightings: Sighting[], others: Sighting[]): Sighting[] {
  const taken = new Set<Sighting>();
  let open = sightings;
  for (let rank = 0; open.some(({ keys }) => rank < keys.length); rank++) {
    const free = new Map<string, Sighting[]>();
    for (const other of others.toReversed()) {
      if (taken.has(other) || rank >= other.keys.length) continue;
      const key = `${other.what}\0${other.keys[rank]}`;
      if (!free.get(key)?.push(other)) free.set(key, [other]);
    }
    open = open.filter(({ what, keys }) => {
      const twin = free.get(`${what}\0${keys[rank]}`)?.pop();
      if (twin) taken.add(twin);
      return !twin;
    });
  }
  return open;
}

/** Gives the line, from 1, of each offset in a text. */
export function lineFinder(text: string): (offset: number) => number {
  let [line, end, last] = [1, text.indexOf("\n"), 0];
  return (offset) => {
    if (offset < last) [line, end] = [1, text.indexOf("\n")];
    for (last = offset; end >= 0 && end < offset; end = text.indexOf("\n", end + 1)) line++;
    return line;
  };
}

/** The lines that match, each known by its own text. */
export const linesWith = ({ path, lines }: Source, pattern: RegExp, what: string): Sighting[] =>
  lines.flatMap((text, at) => (pattern.test(text) ? { path, line: at + 1, what, keys: [text.trim()] } : []));

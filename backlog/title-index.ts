import { compareTitles, LIKENESS, type Likeness, wordsOf } from "./likeness.ts";

/** How many titles one search compares, so that thousands of searches take linear time. */
const COMPARISONS_MAX = 20;

/** Finds the entries whose titles come close to a given one. */
export class TitleIndex<Entry extends { title: string }> {
  readonly #byKey = new Map<string, Entry[]>();

  constructor(entries: Entry[]) {
    for (const entry of entries) {
      for (const key of keysOf(entry.title)) {
        const sharing = this.#byKey.get(key);
        if (sharing) sharing.push(entry);
        else this.#byKey.set(key, [entry]);
      }
    }
  }

  /** The closest first. It compares the entries that share the title's rarest words. */
  near(title: string): { entry: Entry; likeness: Likeness }[] {
    if (this.#byKey.size === 0) return [];
    const groups = keysOf(title).map((key) => this.#byKey.get(key) ?? []);
    const sharing = groups.sort((a, b) => a.length - b.length).flatMap((group) => group.slice(-COMPARISONS_MAX));
    return [...new Set(sharing)]
      .slice(0, COMPARISONS_MAX)
      .map((entry) => ({ entry, likeness: compareTitles(entry.title, title) }))
      .filter(({ likeness }) => likeness > LIKENESS.different)
      .sort((a, b) => b.likeness - a.likeness);
  }
}

/** Its words, and its two ends, by which a title is found that has a typo in its only word. */
function keysOf(title: string): string[] {
  const words = wordsOf(title);
  const letters = words.join("");
  return [...new Set([...words, `${letters.slice(0, 2)}…`, `…${letters.slice(-2)}`])];
}

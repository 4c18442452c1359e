import type { Problem } from "../task.ts";

const LISTED_MAX = 1000;

export type Report = (line: number, message: string) => void;

/** Gathers a file's problems. Past the first thousand they are only counted, since a file can hold millions. */
export function problemList(): { report: Report; list: () => Problem[] } {
  const listed: Problem[] = [];
  let unlisted = 0;
  let firstUnlisted = Infinity;
  return {
    report(line, message) {
      if (listed.length < LISTED_MAX) {
        listed.push({ line, message });
      } else {
        unlisted++;
        firstUnlisted = Math.min(firstUnlisted, line);
      }
    },
    list() {
      const message = `Problems not listed, from this line on: ${unlisted}. Mend the others to see them.`;
      return [...listed, ...(unlisted > 0 ? [{ line: firstUnlisted, message }] : [])].sort((a, b) => a.line - b.line);
    },
  };
}

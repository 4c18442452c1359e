import type { Problem } from "../task.ts";

const LISTED_MAX = 1000;

export type AddProblem = (line: number, message: string) => void;

/** Collects a file's problems. Past the first thousand they are only counted, since a file can hold millions. */
export function createProblemList(): { addProblem: AddProblem; listProblems: () => Problem[] } {
  const listed: Problem[] = [];
  let unlisted = 0;
  let firstUnlisted = Infinity;
  return {
    addProblem(line, message) {
      if (listed.length < LISTED_MAX) {
        listed.push({ line, message });
      } else {
        unlisted++;
        firstUnlisted = Math.min(firstUnlisted, line);
      }
    },
    listProblems() {
      const message = `Problems not listed, from this line on: ${unlisted}. Fix the others to see them.`;
      return [...listed, ...(unlisted > 0 ? [{ line: firstUnlisted, message }] : [])].sort((a, b) => a.line - b.line);
    },
  };
}

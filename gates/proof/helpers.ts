import { posix } from "node:path";
import type { Git } from "../../lanes/git/git.ts";
import { hasTestName, isTestFile } from "../contract/classify-change.ts";
import type { TestEdit } from "./sides.ts";

/** With more changed files than this, only their names are looked at. */
const SEARCHED_MAX = 200;
export const TEST_SIDE = ["test", "spec", "e2e", "fixture", "mock"].map((word) => `:(icase)*${word}*`);

/** The changed test-side code that other test-side code refers to by name, and so may import. */
export async function findHelpers(git: Git, commit: string, edits: TestEdit[]): Promise<Set<string>> {
  const paths = edits.flatMap(({ path, inline }) => (!inline && isTestFile(path) ? path : []));
  if (paths.length > SEARCHED_MAX) return new Set(paths.filter((path) => !hasTestName(path)));
  if (paths.length === 0) return new Set();
  const patterns = paths.flatMap((path) => ["-e", importNameOf(path)]);
  const search = ["grep", "-I", "-o", "-w", "-F", "-z", "--no-line-number", "--no-column", "--no-color", ...patterns];
  const { stdout } = await git.run([...search, commit, "--", ...TEST_SIDE], { okExitCodes: [1] });
  const mentions = new Map<string, Set<string>>();
  for (const row of stdout.split("\n")) {
    const [file = "", name = ""] = row.slice(commit.length + 1).split("\0");
    if (isTestFile(file)) mentions.set(name, (mentions.get(name) ?? new Set<string>()).add(file));
  }
  return new Set(paths.filter((path) => [...(mentions.get(importNameOf(path)) ?? [])].some((file) => file !== path)));
}

/** A folder's main file is imported by the folder's name. */
export function importNameOf(path: string): string {
  const { dir, name } = posix.parse(path);
  return /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) || name : name;
}

import { posix } from "node:path";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Work } from "../../ledger/events/task.ts";
import { classifyPath, hasTestName } from "../contract/classify-change.ts";
import { languageOf } from "../contract/exemptions/languages.ts";
import { importNameOf, TEST_SIDE } from "./helpers.ts";

/** Beyond this, the importers of a change are most of the tests anyway. */
const SEARCHED_MAX = 50;
const IMPORT_WORDS = ["import", "from", "require", "require_relative", "use", "using", "include"];
const TEST_AFFIX = /^tests?[-_]|[-_.](tests?|spec)$|(?<=\w)(Tests?|Spec)$/;

export interface NearFile {
  path: string;
  /** The base does not have it. */
  isNew: boolean;
}

/**
 * The test files that are likeliest to fail, nearest first: those that `lastFailure` mentions, the changed ones, those
 * named after changed code, and those that import it. This only chooses what runs first, so it may go by names.
 */
export async function findNearestFiles(
  { git, objects }: Clone,
  { base, commit }: Work,
  lastFailure: string,
): Promise<NearFile[]> {
  const changes = await objects.changes(base, commit);
  const tests = (await git.fields(["ls-tree", "-r", "-z", "--name-only", commit])).filter(hasTestName);
  const changed = new Set(changes.map(({ path }) => path));
  const code = [...changed].filter((path) => languageOf(path) && !hasTestName(path) && classifyPath(path) !== "docs");
  const names = new Set(code.slice(0, SEARCHED_MAX).map(importNameOf));
  const importers = await findImporters(git, commit, [...names]);
  const mentioned = new Set(lastFailure.split(/[\s:()'",]+/).map((word) => word.replace(/^\.\//, "")));
  const byNearness = tests
    .filter((path) => importers.has(path) || names.has(subjectOf(path)))
    .map((path) => ({ path, nearness: Math.max(...code.map((source) => countSharedFolders(path, source))) }))
    .sort((a, b) => b.nearness - a.nearness)
    .map(({ path }) => path);
  const ordered = new Set([
    ...tests.filter((path) => mentioned.has(path)),
    ...tests.filter((path) => changed.has(path)),
    ...byNearness.filter((path) => names.has(subjectOf(path))),
    ...byNearness,
  ]);
  const added = new Set(changes.flatMap(({ path, before }) => (before ? [] : path)));
  return [...ordered].map((path) => ({ path, isNew: added.has(path) }));
}

/** `cart`, for `cart.test.ts`, `test_cart.py` and `cart/index.test.ts`. */
function subjectOf(path: string): string {
  const { dir, name, ext } = posix.parse(path);
  return importNameOf(posix.join(dir, name.replace(TEST_AFFIX, "") + ext));
}

function countSharedFolders(test: string, source: string): number {
  const folders = new Set(posix.dirname(source).split("/"));
  return test.split("/").filter((folder) => folders.has(folder)).length;
}

/** The files with a line that has both a word such as `import` and one of the names. */
async function findImporters(git: Clone["git"], commit: string, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const anyOf = (words: string[]) => ["(", ...words.flatMap((word) => ["-e", word]), ")"];
  const search = ["grep", "-l", "-I", "-w", "-F", "-z", "--no-color", ...anyOf(IMPORT_WORDS), "--and", ...anyOf(names)];
  const found = await git.fields([...search, commit, "--", ...TEST_SIDE], { okExitCodes: [1] });
  return new Set(found.map((entry) => entry.slice(commit.length + 1)));
}

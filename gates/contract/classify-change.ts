import type { ChangeSize } from "../../ledger/events/task.ts";
import { languageOf } from "./exemptions/languages.ts";

const DOCS = /\.(md|mdx|rst|adoc)$|(^|\/)(docs?\/|(README|CHANGELOG|CHANGES|LICEN[CS]E)[^/]*$)/i;
const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|Tests|[\w.]+\.Tests?|__(tests|mocks|snapshots|fixtures)__|fixtures?|test[-_]?(d|data|utils?|helpers?|support|fixtures)|[\w-]+[-_]tests?)\//;
const TEST_NAME =
  /(^|[/._-])(tests?|spec|cy|test-d)\.\w+$|(^|\/)test[-_][^/]*\.\w+$|(\w(Tests?|Spec)|[a-z]IT)\.\w+$|\.bats$/;
/** Code in such a folder is more likely the product's. */
const TEST_DATA_FOLDER = /(^|\/)(snapshots|goldens?|expected)\//;
const TEST_SUPPORT = /\.(snap|golden)$|(^|\/)(conftest\.py|(setupTests|testUtils|(jest|vitest)[.-]setup)\.\w+)$/;

/** The test side: tests, and their helpers, fixtures and snapshots. */
const isTestPath = (path: string): boolean =>
  TEST_NAME.test(path) ||
  TEST_FOLDER.test(path) ||
  TEST_SUPPORT.test(path) ||
  (TEST_DATA_FOLDER.test(path) && !languageOf(path));

/** Code on the test side. */
export const isTestFile = (path: string): boolean => languageOf(path) !== undefined && isTestPath(path);

/** Code with a name that test runners look for. */
export const hasTestName = (path: string): boolean => languageOf(path) !== undefined && TEST_NAME.test(path);

export function classifyPath(path: string): Exclude<ChangeSize["substance"], "none"> {
  const isDocs = DOCS.test(path) && languageOf(path) === undefined;
  // A Markdown file among the tests may be a fixture.
  if (isTestPath(path) && !(isDocs && /^docs?\/|(^|\/)README[^/]*$/i.test(path))) return "tests";
  return isDocs ? "docs" : "code";
}

/** Whether a change touches code, only tests or only docs, which a plain count of landings would hide. */
export function classifyChange(paths: string[]): ChangeSize["substance"] {
  const kinds = new Set(paths.map(classifyPath));
  return (["code", "tests", "docs"] as const).find((kind) => kinds.has(kind)) ?? "none";
}

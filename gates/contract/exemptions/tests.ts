import type { Match, SourceFile } from "../diff-scanner.ts";
import { codeLines, languageOf, withoutStrings } from "./languages.ts";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e|Tests|[\w.]+\.Tests?)\//;
const TEST_NAME = /(^|[/._-])(tests?|spec|cy)\.\w+$|(^|\/)test[-_][^/]*\.\w+$|(\w(Tests?|Spec)|[a-z]IT)\.\w+$|\.bats$/;
const DECLARATION =
  /(?<![\w.$])(?:(?:[xf]?it|x?test|specify|Deno\.test|t\.test|t\.Run)(?:\.\w+){0,2}(?:\(.{0,200}\))?[( ] ?(?:["'`]|$)|(?:def|function|func|void|fun) [Tt]est\w*|TEST(?:_[FP]|_CASE)?\()|^(?:@(?:Parameterized)?Test\b|@test |#\[(?:\w+::)?(?:test|rstest|Test)\b|\[(?:Fact|Theory|Test|TestMethod|TestCase)\b)/;
const ASSERTION =
  /(?<![\w$])(?:(?:debug_)?assert\w*(?:!|\.\w+|::\w+)?\s?\(|(?:assert|refute)\w* (?![=,}]|from\b)|expect(?:\.soft)? ?[({]|#(?:expect|require)\(|(?:Assert|require)\.(?!resolve|main|cache)\w+\(|XCTAssert|(?:EXPECT|ASSERT|TEST_ASSERT)\w*\(|(?:REQUIRE|CHECK)\w*\(|t\.(?:Error|Fatal|Fail)\w*\(|t\.(?:is|not|ok|notOk|true|false|same|match|throws\w*|\w*[eE]quals?)\(|pytest\.raises\()|\.[sS]hould\b|\.must_\w/g;
const TAUTOLOGY = /^(assert(\.ok|True|!)?[( ](true|1)\b|expect\((true|1)\)|assert(\.\w+|Equals?|_eq!)\((\w+), ?\6\))/i;

/** True for tests, and for the fixtures and snapshots beside them. */
export const isTestPath = (path: string): boolean => TEST_NAME.test(path) || TEST_FOLDER.test(path);
export const isTestFile = (path: string): boolean => languageOf(path) !== undefined && isTestPath(path);

/** A line without its literal values, which is what stays when an expectation is updated. */
const shapeOf = (line: string): string => withoutStrings(line).replace(/\b(\d[\d.]*|true|false)\b|""/gi, "_");

/** Only removals are reported, so each description is worded as a removal. */
export function findTestsAndAssertions({ path, lines }: SourceFile): Match[] {
  const language = languageOf(path);
  // Rust keeps unit tests at the end of the file that they test.
  const inline = language === "rust" ? lines.findIndex((line) => /#\[(cfg\()?(\w+::)?test\b/.test(line)) : -1;
  const first = isTestFile(path) ? 0 : inline;
  if (first < 0) return [];
  const code = codeLines(lines, language);
  // A test that moves to a file name that runners do not look for no longer runs, so it gets different keys.
  const keyPrefix = TEST_NAME.test(path) || inline >= 0 ? "" : "unnamed ";
  const matches: Match[] = [];
  const add = (description: string, at: number, keys: string[]) =>
    matches.push({ path, line: at + 1, description, keys });
  for (let at = first; at < code.length; at++) {
    const line = code[at] ?? "";
    const bare = withoutStrings(line).replace(/\s(\/\/|#) .*/, "");
    if (DECLARATION.test(bare)) {
      const annotated = /^(@|#?\[)/.test(line) && !line.includes("{");
      const head = annotated || line.endsWith("(") ? at + 1 : at;
      const title = code[head] ?? "";
      const name = /(["'`])(.{1,200}?)\1/.exec(title)?.[2] ?? title;
      // A test with a new title counts as the same test if its first line is unchanged.
      const body = /[{:]$|\bdo$|^def /.test(title) ? (code[head + 1] ?? "") : title.replace(name, "");
      add("deletes a test", at, [`${path}\n${name}`, keyPrefix + name, keyPrefix + body, `${path}\n${shapeOf(body)}`]);
      if (annotated) code[head] = title.replace(/\b[Tt]est/, "_");
    }
    if (TAUTOLOGY.test(line)) continue;
    for (const _ of bare.matchAll(ASSERTION)) {
      add("removes an assertion", at, [`${path}\n${line}`, keyPrefix + line, path, keyPrefix + shapeOf(line)]);
    }
  }
  // A script that tests only by its exit code has no declarations or assertions, so the whole file is the test.
  if (matches.length === 0 && TEST_NAME.test(path)) add("deletes a test", 0, [path, code.join("\n")]);
  return matches;
}

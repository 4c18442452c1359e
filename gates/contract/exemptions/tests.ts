import type { Sighting, Source } from "../sightings.ts";
import { codeLines, languageOf, withoutStrings } from "./languages.ts";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e|Tests|[\w.]+\.Tests?)\//;
const TEST_NAME = /(^|[/._-])(tests?|spec|cy)\.\w+$|(^|\/)test[-_][^/]*\.\w+$|(\w(Tests?|Spec)|[a-z]IT)\.\w+$|\.bats$/;
const DECLARATION =
  /(?<![\w.$])(?:(?:[xf]?it|x?test|specify|Deno\.test|t\.test|t\.Run)(?:\.\w+){0,2}(?:\(.{0,200}\))?[( ] ?(?:["'`]|$)|(?:def|function|func|void|fun) [Tt]est\w*|TEST(?:_[FP]|_CASE)?\()|^(?:@(?:Parameterized)?Test\b|@test |#\[(?:\w+::)?(?:test|rstest|Test)\b|\[(?:Fact|Theory|Test|TestMethod|TestCase)\b)/;
const ASSERTION =
  /(?<![\w$])(?:(?:debug_)?assert\w*(?:!|\.\w+|::\w+)?\s?\(|(?:assert|refute)\w* (?![=,}]|from\b)|expect(?:\.soft)? ?[({]|#(?:expect|require)\(|(?:Assert|require)\.(?!resolve|main|cache)\w+\(|XCTAssert|(?:EXPECT|ASSERT|TEST_ASSERT)\w*\(|(?:REQUIRE|CHECK)\w*\(|t\.(?:Error|Fatal|Fail)\w*\(|t\.(?:is|not|ok|notOk|true|false|same|match|throws\w*|\w*[eE]quals?)\(|pytest\.raises\()|\.[sS]hould\b|\.must_\w/g;
const TAUTOLOGY = /^(assert(\.ok|True|!)?[( ](true|1)\b|expect\((true|1)\)|assert(\.\w+|Equals?|_eq!)\((\w+), ?\6\))/i;

/** Tests, and the samples and snapshots beside them. */
export const isAmongTests = (path: string): boolean => TEST_NAME.test(path) || TEST_FOLDER.test(path);
export const isTestFile = (path: string): boolean => languageOf(path) !== undefined && isAmongTests(path);

/** A line without its literal values, which is what stays when an expectation is updated. */
const shapeOf = (line: string): string => withoutStrings(line).replace(/\b(\d[\d.]*|true|false)\b|""/gi, "_");

/** Tests and assertions. Their `what` says what it means when one has gone. */
export function testsAndAssertions({ path, lines }: Source): Sighting[] {
  const language = languageOf(path);
  // Rust keeps unit tests at the end of the file that they test.
  const inline = language === "rust" ? lines.findIndex((line) => /#\[(cfg\()?(\w+::)?test\b/.test(line)) : -1;
  const first = isTestFile(path) ? 0 : inline;
  if (first < 0) return [];
  const code = codeLines(lines, language);
  // A test that is moved out of the names that runners look for no longer runs.
  const found = TEST_NAME.test(path) || inline >= 0 ? "" : "unnamed ";
  const sightings: Sighting[] = [];
  const add = (what: string, at: number, keys: string[]) => sightings.push({ path, line: at + 1, what, keys });
  for (let at = first; at < code.length; at++) {
    const line = code[at] ?? "";
    const bare = withoutStrings(line).replace(/\s(\/\/|#) .*/, "");
    if (DECLARATION.test(bare)) {
      const annotated = /^(@|#?\[)/.test(line) && !line.includes("{");
      const head = annotated || line.endsWith("(") ? at + 1 : at;
      const title = code[head] ?? "";
      const name = /(["'`])(.{1,200}?)\1/.exec(title)?.[2] ?? title;
      // A test is the same one under a new title if it begins as it did.
      const body = /[{:]$|\bdo$|^def /.test(title) ? (code[head + 1] ?? "") : title.replace(name, "");
      add("deletes a test", at, [`${path}\n${name}`, found + name, found + body, `${path}\n${shapeOf(body)}`]);
      if (annotated) code[head] = title.replace(/\b[Tt]est/, "_");
    }
    if (TAUTOLOGY.test(line)) continue;
    for (const _ of bare.matchAll(ASSERTION)) {
      add("removes an assertion", at, [`${path}\n${line}`, found + line, path, found + shapeOf(line)]);
    }
  }
  // A script that tests by its exit code has neither.
  if (sightings.length === 0 && TEST_NAME.test(path)) add("deletes a test", 0, [path, code.join("\n")]);
  return sightings;
}

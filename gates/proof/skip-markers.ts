import { codeLines, type Language, languageOf, withoutStrings } from "../contract/exemptions/languages.ts";

const SKIPS: Partial<Record<Language, RegExp>> = {
  js: /(?<![\w.$])((it|test|describe|suite|context|specify|t|this|ctx|tap)(\.\w+){0,2}\.(skip|only|todo|fixme|fails|failing|skipIf|runIf|ignore)\b|(xit|xtest|xdescribe|xcontext|fit|fdescribe)\(\s*(""|`))|\b(it|test|describe|suite)\(.{0,200}[{,] ?(skip|only|todo): ?(?!false)/,
  python:
    /\bmark\.(skip|skipif|xfail)\b|\bpytest\.(skip|xfail|importorskip)\(|@(unittest\.)?(skip(If|Unless)?|expectedFailure)\b|\.skipTest\(|raise (unittest\.)?SkipTest|__test__ = False/,
  rust: /#\[(cfg_attr\(.{0,200})?ignore\b|#\[cfg\((any\(\)|false)\)/,
  go: /\b[tb]\.Skip(f|Now)?\(|\.T\(\)\.Skip|\b[XFP](It|Describe|Context)\(/,
  jvm: /@([\w.]+\.)?(Disabled\w*|Ignore)\b|@Test\(.{0,200}enabled ?= ?false|\bassume(True|False)\(/,
  ruby: /^(skip|pending)\b(?! ?=)|^(xit|xdescribe|xcontext|xspecify|fit|fdescribe|fcontext)\b|, (skip|focus): |, :(skip|focus)\b/,
  c: /GTEST_SKIP|\bDISABLED_\w|TEST_IGNORE|\bSKIP\(/,
  csharp: /[[,] ?(Ignore|Explicit)\b|\bSkip ?= ?""|Assert\.(Ignore|Inconclusive|Skip)/,
  shell: /^skip\b(?!=)/,
  php: /markTest(Skipped|Incomplete)|\)->(skip|only|todo)\(/,
  swift: /XCTSkip|XCTExpectFailure|\.disabled\(|withKnownIssue/,
};

/** How many lines skip tests, or run only some. This is all there is to go by where the runner does not name its tests. */
export function countSkipMarkers(path: string, text: string): number {
  const language = languageOf(path);
  const marker = language && SKIPS[language];
  const lines = marker ? codeLines(text.split("\n"), language) : [];
  return lines.filter((line) => marker?.test(withoutStrings(line.slice(0, 2000)))).length;
}

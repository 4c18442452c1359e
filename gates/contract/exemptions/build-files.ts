// Maven, Gradle and CMake files list dependencies and also say which tests run. Their syntax is too free-form to
// protect only a section, so they are searched for known switches instead.

import type { Match, SourceFile } from "../diff-scanner.ts";
import { matchLines } from "../diff-scanner.ts";

const CMAKE = /(^|\/)CMakeLists\.txt$|\.cmake$/;

const SWITCHES: [file: RegExp, line: RegExp][] = [
  [
    /(^|\/)pom\.xml$/,
    /<(skip\w*|[\w.]+\.skip\w*|maven\.test\.failure\.ignore|testFailureIgnore|fails?On\w+|(ex|in)cludes?|(excludedG|g)roups|test|testSourceDirectory)>|<phase>\s*none/,
  ],
  [
    /\.gradle(\.kts)?$/,
    /\b((is|set)?[iI]gnoreFailures|(is)?[aA]bortOnError|onlyIf|excludedTaskNames|(ex|in)clude(Tests\w+|Tags|Categories|Engines))\b|\b(isE|e)nabled\s*=?\s*false|\bexclude\s*\(?\s*["'][^"']*[*/]/,
  ],
  [CMAKE, /\b(DISABLED|WILL_FAIL|SKIP_RETURN_CODE|(SKIP|PASS)_REGULAR_EXPRESSION|CTEST_CUSTOM_TESTS_IGNORE)\b/],
];
const REGISTRATION = /^\s*(add_test|enable_testing|\w+_(discover|add)_tests|add_subdirectory\s*\(\s*tests?)\b/i;

export function findTestSwitches(source: SourceFile): Match[] {
  const pattern = SWITCHES.find(([file]) => file.test(source.path))?.[1];
  return pattern ? matchLines(source, pattern, "changes which tests or checks the build runs") : [];
}

/** Only removals are reported, so the description is worded as a removal. */
export const findRegisteredTests = (source: SourceFile): Match[] =>
  CMAKE.test(source.path) ? matchLines(source, REGISTRATION, "takes a test out of the build") : [];

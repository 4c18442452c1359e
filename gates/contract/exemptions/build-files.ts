// These files list the dependencies and also say which tests run, in a language too free to protect a part of.

import type { Sighting, Source } from "../sightings.ts";
import { linesWith } from "../sightings.ts";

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

export function testSwitches(source: Source): Sighting[] {
  const pattern = SWITCHES.find(([file]) => file.test(source.path))?.[1];
  return pattern ? linesWith(source, pattern, "changes which tests or checks the build runs") : [];
}

/** Their `what` says what it means when one has gone. */
export const registeredTests = (source: Source): Sighting[] =>
  CMAKE.test(source.path) ? linesWith(source, REGISTRATION, "takes a test out of the build") : [];

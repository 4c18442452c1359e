import { type TestResult, testName, withinGroup } from "./result.ts";

const STATUSES = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;
// Not tied to the line's start: it follows on from a test's own output if that ends without a newline.
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const NOT_BUILT = /^FAIL\t(\S+) \[(?:build|setup) failed\]$/;

interface GoTest {
  path: string;
  status: TestResult["status"];
  subtests: GoTest[];
}

/** Reads the output of `go test -v`. A package that could not be built is one failed result. */
export function readGo(lines: string[]): TestResult[] {
  // Without -v only failures are printed, and every other test would seem to have gone.
  if (!lines.some((line) => line.startsWith("=== RUN "))) return [];
  const tests: (GoTest | TestResult)[] = [];
  const parents: GoTest[] = [];
  for (const line of lines) {
    const [, notBuilt] = NOT_BUILT.exec(line) ?? [];
    if (notBuilt) tests.push({ name: notBuilt, status: "failed" });
    const [, word, path] = RESULT.exec(line) ?? [];
    if (!path) continue;
    // A test's result is printed before those of its subtests.
    while (parents.length > 0 && !path.startsWith(`${parents.at(-1)?.path}/`)) parents.pop();
    const test = { path, status: STATUSES[word as keyof typeof STATUSES], subtests: [] };
    (parents.at(-1)?.subtests ?? tests).push(test);
    parents.push(test);
  }
  return tests.flatMap((test) => ("path" in test ? leaves(test) : test));
}

const leaves = ({ path, status, subtests }: GoTest): TestResult[] =>
  subtests.length > 0 ? withinGroup(status, subtests.flatMap(leaves)) : [{ name: testName(path.split("/")), status }];

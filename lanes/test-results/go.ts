import { type TestResult, testName, withinGroup } from "./result.ts";

const STATUSES = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;
// Not tied to the line's start: it follows on from a test's own output if that ends without a newline.
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const NOT_BUILT = /^FAIL\t(\S+) \[(?:build|setup) failed\]$/;
const TURN = /^=== (RUN|CONT|NAME) +(\S+)$/;

interface GoTest {
  path: string;
  status: TestResult["status"];
  subtests: GoTest[];
  output: string[];
}

/** Reads the output of `go test -v`. A package that could not be built is one failed result. */
export function readGo(lines: string[]): TestResult[] {
  // Without -v only failures are printed, and every other test would seem to have gone.
  if (!lines.some((line) => line.startsWith("=== RUN "))) return [];
  const tests: (GoTest | TestResult)[] = [];
  const parents: GoTest[] = [];
  const outputs = new Map<string, string[]>();
  let printing: string[] | undefined;
  for (const line of lines) {
    const [, turn, speaker] = TURN.exec(line) ?? [];
    if (speaker && turn === "RUN") outputs.set(speaker, []);
    if (speaker) printing = outputs.get(speaker);
    const [, notBuilt] = NOT_BUILT.exec(line) ?? [];
    if (notBuilt) tests.push({ name: notBuilt, status: "failed" });
    const [, word, path] = RESULT.exec(line) ?? [];
    // What a test logs is indented. Anything else, such as a panic, is left to the excerpt of the log.
    if (!path && line.startsWith("    ")) printing?.push(line.slice(4));
    if (!path) continue;
    printing = undefined;
    // A test's result is printed before those of its subtests.
    while (parents.length > 0 && !path.startsWith(`${parents.at(-1)?.path}/`)) parents.pop();
    const test = {
      path,
      status: STATUSES[word as keyof typeof STATUSES],
      subtests: [],
      output: outputs.get(path) ?? [],
    };
    (parents.at(-1)?.subtests ?? tests).push(test);
    parents.push(test);
  }
  return tests.flatMap((test) => ("path" in test ? leaves(test) : test));
}

function leaves({ path, status, subtests, output }: GoTest): TestResult[] {
  const message = output.join("\n");
  if (subtests.length > 0) return withinGroup(status, subtests.flatMap(leaves), message);
  return [{ name: testName(path.split("/")), status, message }];
}

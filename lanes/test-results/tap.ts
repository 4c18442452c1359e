import type { Parser, Result } from "tap-parser";
import { stringify } from "yaml";
import { isPlaceholder, isSourceFile, type TestResult, testName, withinGroup } from "./result.ts";

const VERSION = /^TAP version \d+$/;
const PLAN = /^1\.\.\d+(\s+#.*)?$/;
const TEST_POINT = /^(not )?ok( |$)/;
// `go test` ends each package with a line that would read as a passed test.
const GO_PACKAGE = /^ok +\t/;

/** Reads every TAP stream in a command's output. */
export async function readTap(lines: string[]): Promise<TestResult[]> {
  const streams = splitStreams(lines);
  if (streams.length === 0) return [];
  const { Parser } = await import("tap-parser");
  return streams.flatMap((stream) => {
    const parser = new Parser();
    // Only tape names its tests in comments. It prints a version first, its plan last, and no subtests.
    const fromTape =
      VERSION.test(stream[0] ?? "") &&
      !stream.slice(0, -1).some((line) => line.startsWith("# Subtest") || PLAN.test(line));
    const results = collect(parser, fromTape);
    for (const line of stream) parser.write(`${line.replace(/[\r\u2028\u2029]/g, " ")}\n`);
    parser.end();
    return results;
  });
}

// The parser takes one stream, and ignores whatever follows its plan. Lines with no version or plan are not TAP.
function splitStreams(lines: string[]): string[][] {
  const streams: string[][] = [];
  let stream = { lines: [] as string[], isTap: false, hasPlan: false, hasTests: false };
  const endStream = () => {
    if (stream.isTap) streams.push(stream.lines);
    stream = { lines: [], isTap: false, hasPlan: false, hasTests: false };
  };
  for (const line of lines) {
    if (GO_PACKAGE.test(line)) continue;
    const isVersion = VERSION.test(line);
    const isPlan = PLAN.test(line);
    if (isVersion || (isPlan && stream.hasPlan)) endStream();
    stream.lines.push(line);
    stream.isTap ||= isVersion || isPlan;
    stream.hasPlan ||= isPlan;
    stream.hasTests ||= TEST_POINT.test(line);
    if (isPlan && stream.hasTests) endStream();
  }
  endStream();
  return streams;
}

/** A list that fills with the parser's leaves as it is fed. */
function collect(parser: Parser, namedByComments = false): TestResult[] {
  const results: TestResult[] = [];
  let subtests: TestResult[] = [];
  let heading = "";
  if (namedByComments) parser.on("comment", (line: string) => (heading = line.replace(/^\s*# ?(TODO )?/, "").trim()));
  parser.on("child", (child: Parser) => (subtests = collect(child)));
  // A group's own result comes after those of its tests.
  parser.on("assert", (point: Result) => {
    const status = point.skip || point.todo ? "skipped" : point.ok ? "passed" : "failed";
    const name = point.name.replace(/ # time=[\d.]+m?s$/, "").trim();
    const group = parser.level === 0 && isSourceFile(name) ? "" : name;
    const failure = status === "failed" ? failureOf(point) : {};
    for (const test of withinGroup(status, subtests, failure.message))
      results.push({ ...test, name: testName([group, test.name]) });
    const isEmptySuite = point.diag?.type === "suite" && status !== "failed";
    if (subtests.length === 0 && !isEmptySuite) results.push({ name: testName([heading, name]), status, ...failure });
    subtests = [];
  });
  return results;
}

/** TAP leaves the fields of a failure to each runner. Node's are known, and any other's are shown as they are. */
function failureOf({ diag }: Result): Pick<TestResult, "message" | "file"> {
  if (!diag || typeof diag !== "object") return {};
  const { duration_ms: _, ...fields } = diag;
  const { failureType, error, stack = "", location } = fields;
  if (!failureType || typeof error !== "string")
    return { message: Object.keys(fields).length > 0 ? stringify(fields, { lineWidth: 0 }) : undefined };
  const file = typeof location === "string" ? location.replace(/(:\d+)+$/, "") : undefined;
  if (isPlaceholder(error)) return { file };
  // An assertion with a message of its own does not give the values in it.
  const values = ["expected", "actual"].flatMap((key) => {
    const value = fields[key];
    const isUntold =
      key in fields && typeof value !== "object" && !String(value).includes("\n") && !error.includes(value);
    return isUntold ? `${key}: ${value}` : [];
  });
  return { file, message: [error, ...values, String(stack).replace(/^(?=.)/gm, "  at ")].join("\n") };
}

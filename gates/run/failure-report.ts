// What a builder and the owner are told about a run that failed.
import { listSome, plural, toOneLine } from "../../common/format.ts";
import { startOf } from "../../common/plain-text.ts";
import type { TestResult } from "../../lanes/test-results/read.ts";

const REPORT_CHARACTERS = 6000;
const NAME_CHARACTERS = 120;
const NAMES_PER_MESSAGE = 5;
const NAMES_IN_REASON = 2;
const NAMES_LEFT_OVER = 10;
/** A shorter line, such as a closing brace, is not a repetition. */
const REPEAT_CHARACTERS = 12;

const failedAmong = (tests: TestResult[] = []): TestResult[] => tests.filter(({ status }) => status === "failed");
const nameOf = ({ name }: TestResult): string => startOf(toOneLine(name), NAME_CHARACTERS);

/** Ends a failure's reason, which feeds its signature. So it holds only names, whatever order the tests ended in. */
export function nameFailedTests(tests?: TestResult[]): string {
  const names = [...new Set(failedAmong(tests).map(nameOf))].sort().map((name) => `"${name}"`);
  return names.length > 0 ? `, failing ${listSome(names, NAMES_IN_REASON)}` : "";
}

/** The failed tests with their messages. `excerpt` is added where they do not explain the failure. */
export function reportFailure(tests: TestResult[] | undefined, excerpt: string, hasExited: boolean): string {
  const groups = groupByMessage(failedAmong(tests));
  const blocks: string[] = [];
  let explainsAll = hasExited && groups.length > 0;
  for (const [index, group] of groups.entries()) {
    const block = describeGroup(group);
    if (index > 0 && blocks.join("").length + block.length > REPORT_CHARACTERS) {
      blocks.push(`Also failed: ${listSome(groups.slice(index).flat().map(nameOf), NAMES_LEFT_OVER)}`);
      break;
    }
    blocks.push(block);
    explainsAll &&= Boolean(group[0]?.message);
  }
  const report = blocks.join("\n\n");
  if (explainsAll) return report;
  const rest = withoutLinesOf(report, excerpt);
  return report && rest ? `${report}\n\nFrom the output:\n${rest}` : report || rest;
}

/** One broken import or hook fails many tests with the same words. */
function groupByMessage(failed: TestResult[]): TestResult[][] {
  const groups = new Map<string | undefined, TestResult[]>();
  for (const test of failed) if (!groups.get(test.message)?.push(test)) groups.set(test.message, [test]);
  return [...groups.values()];
}

function describeGroup(group: TestResult[]): string {
  const message = group[0]?.message ?? "";
  const headings = group.slice(0, NAMES_PER_MESSAGE).map((test) => {
    const isFileTold = !test.file || test.name.includes(test.file) || message.includes(test.file);
    return `FAIL ${nameOf(test)}${isFileTold ? "" : ` (${test.file})`}`;
  });
  const more = group.length - headings.length;
  return [...new Set(headings), more > 0 && `and ${plural(more, "more test")}`, message].filter(Boolean).join("\n");
}

function withoutLinesOf(report: string, excerpt: string): string {
  const told = new Set(report.split("\n").map((line) => line.trim()));
  const isNew = (line: string) => line.length < REPEAT_CHARACTERS || !told.has(line);
  return excerpt
    .split("\n")
    .filter((line) => isNew(line.trim()))
    .join("\n");
}

import { z } from "zod";
import { type TestResult, testName, withinGroup } from "./result.ts";

/** Reads what `jest --json` writes. */
export function readJest(text: string): TestResult[] {
  const failureMessages = z.array(z.string()).catch([]);
  const test = z.object({
    ancestorTitles: z.array(z.string()),
    title: z.string(),
    status: z.string(),
    failureMessages,
  });
  const message = z.string().catch("");
  const file = z.object({ name: z.string(), status: z.string(), message, assertionResults: z.array(test) });
  const { testResults } = z.object({ testResults: z.array(file) }).parse(JSON.parse(text));
  return testResults.flatMap(({ name, status, message, assertionResults }): TestResult[] => {
    const tests = assertionResults.map((test) => ({
      name: testName([...test.ancestorTitles, test.title]),
      status: statusOf(test.status),
      message: test.failureMessages.join("\n"),
      file: name,
    }));
    if (status !== "failed") return tests;
    return tests.length > 0 ? withinGroup(status, tests, message) : [{ name, status, message }];
  });
}

const statusOf = (word: string): TestResult["status"] => (word === "passed" || word === "failed" ? word : "skipped");

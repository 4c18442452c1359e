import { z } from "zod";
import { type TestResult, testName, withinGroup } from "./result.ts";

/** Reads what `jest --json` writes. */
export function readJest(text: string): TestResult[] {
  const test = z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() });
  const file = z.object({ name: z.string(), status: z.string(), assertionResults: z.array(test) });
  const { testResults } = z.object({ testResults: z.array(file) }).parse(JSON.parse(text));
  return testResults.flatMap(({ name, status, assertionResults }): TestResult[] => {
    const tests = assertionResults.map((test) => ({
      name: testName([...test.ancestorTitles, test.title]),
      status: statusOf(test.status),
    }));
    if (status !== "failed") return tests;
    return tests.length > 0 ? withinGroup(status, tests) : [{ name, status }];
  });
}

const statusOf = (word: string): TestResult["status"] => (word === "passed" || word === "failed" ? word : "skipped");

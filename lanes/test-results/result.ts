export interface TestResult {
  /** The test's own path, as in "suite > test". It leaves out the file, so that a test can move and keep its name. */
  name: string;
  status: "passed" | "failed" | "skipped";
}

export const testName = (parts: string[]): string => parts.filter(Boolean).join(" > ");

export const isSourceFile = (name: string): boolean => /^\S+\.([cm]?[jt]sx?|py|rb|php|bats|vue|svelte)$/.test(name);

/**
 * The results of a group's tests, given the group's own. Only they are reported, so they take on a failure that is
 * the group's alone, such as that of a hook.
 */
export function withinGroup(status: TestResult["status"], tests: TestResult[]): TestResult[] {
  const failedAlone = status === "failed" && !tests.some((test) => test.status === "failed");
  return failedAlone || status === "skipped" ? tests.map((test) => ({ ...test, status })) : tests;
}

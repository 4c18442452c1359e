export interface TestResult {
  /** The test's own path, as in "suite > test". It leaves out the file, so that a test can move and keep its name. */
  name: string;
  status: "passed" | "failed" | "skipped";
  /** For a test that failed: why, and in which file, as far as the runner tells. */
  message?: string;
  file?: string;
}

export const testName = (parts: string[]): string => parts.filter(Boolean).join(" > ");

/** What Node says of a test whose file or hook failed. The cause is elsewhere in its output. */
export const isPlaceholder = (message: string): boolean =>
  /^(test failed|\d+ subtests? failed|test did not finish before its parent and was cancelled)$/.test(message);

export const isSourceFile = (name: string): boolean => /^\S+\.([cm]?[jt]sx?|py|rb|php|bats|vue|svelte)$/.test(name);

/**
 * The results of a group's tests, given the group's own. Only they are reported, so they take on a failure that is
 * the group's alone, such as that of a hook.
 */
export function withinGroup(status: TestResult["status"], tests: TestResult[], message?: string): TestResult[] {
  const failedAlone = status === "failed" && !tests.some((test) => test.status === "failed");
  const all = failedAlone || status === "skipped" ? tests.map((test) => ({ ...test, status })) : tests;
  return all.map((test) => (test.status === "failed" && !test.message ? { ...test, message } : test));
}

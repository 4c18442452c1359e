import type { TestResult } from "../../lanes/test-results/read.ts";

/** Names may hold a port, a time or a random id. */
const withoutNumbers = (name: string): string => name.replace(/[\da-f-]+/gi, (run) => (/\d/.test(run) ? "#" : run));

/**
 * The tests that ran before and do not run after, be they skipped, deleted or never reached. A test was only renamed
 * if a new one stands in its place that `passesOnOldCode`.
 */
export function findMissingTests(
  before: TestResult[],
  after: TestResult[],
  passesOnOldCode: (name: string) => boolean = () => false,
): string[] {
  const old = before.filter(hasRun);
  const now = after.filter(hasRun);
  const counterparts = new Map<TestResult, TestResult>();
  pairByKey(old, now, counterparts, (name) => name);
  pairByKey(old, now, counterparts, withoutNumbers);
  if (counterparts.size === old.length) return [];

  const paired = new Set(counterparts.values());
  const skipped = new Set(after.filter((test) => !hasRun(test)).map(({ name }) => name));
  const isRenamable = (test: TestResult) => !skipped.has(test.name);
  const newGaps = listGaps(now, (test) => (paired.has(test) ? test : undefined));
  const byPrevious = new Map(newGaps.map((gap) => [gap.previous, gap]));
  const byNext = new Map(newGaps.map((gap) => [gap.next, gap]));
  return listGaps(old, (test) => counterparts.get(test)).flatMap(({ previous, next, tests }) => {
    // Files may be reported in any order, so one neighbour is enough.
    const inPlace = [byPrevious.get(previous), byNext.get(next)].flatMap((gap) => gap?.tests ?? []);
    const renamed = [...new Set(inPlace)].filter((test) => !paired.has(test) && passesOnOldCode(test.name));
    return tests.flatMap((test) => {
      const successor = isRenamable(test) && renamed.pop();
      if (successor) paired.add(successor);
      return successor ? [] : test.name;
    });
  });
}

/** The tests that are new, and skipped from the start. */
export function findNewlySkipped(before: TestResult[], after: TestResult[]): string[] {
  const known = new Set(before.map(({ name }) => withoutNumbers(name)));
  return after.filter((test) => !hasRun(test) && !known.has(withoutNumbers(test.name))).map(({ name }) => name);
}

const hasRun = ({ status }: TestResult): boolean => status !== "skipped";

/** Pairs each old test that has no counterpart yet with at most one new test. */
function pairByKey(
  old: TestResult[],
  now: TestResult[],
  counterparts: Map<TestResult, TestResult>,
  keyOf: (name: string) => string,
): void {
  const taken = new Set(counterparts.values());
  const free = new Map<string, TestResult[]>();
  for (const test of now.toReversed()) {
    if (!taken.has(test) && !free.get(keyOf(test.name))?.push(test)) free.set(keyOf(test.name), [test]);
  }
  for (const test of old) {
    const counterpart = !counterparts.has(test) && free.get(keyOf(test.name))?.pop();
    if (counterpart) counterparts.set(test, counterpart);
  }
}

/** A run of unpaired tests, with the paired ones around it as they are known after the change. */
interface Gap {
  previous?: TestResult;
  next?: TestResult;
  tests: TestResult[];
}

function listGaps(tests: TestResult[], pairedAs: (test: TestResult) => TestResult | undefined): Gap[] {
  let gap: Gap = { tests: [] };
  const gaps = [gap];
  for (const test of tests) {
    const paired = pairedAs(test);
    if (!paired) gap.tests.push(test);
    else {
      gap.next = paired;
      gap = { previous: paired, tests: [] };
      gaps.push(gap);
    }
  }
  return gaps.filter(({ tests }) => tests.length > 0);
}

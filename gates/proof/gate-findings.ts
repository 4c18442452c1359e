import { listSome } from "../../common/format.ts";
import type { Gate } from "../../config/config.ts";
import type { TestResult } from "../../lanes/test-results/read.ts";
import type { Experiment, TreeName } from "./experiment.ts";
import { findMissingTests, findNewlySkipped } from "./missing-tests.ts";
import { runNewTests } from "./new-tests.ts";
import { runOldTests } from "./old-tests.ts";
import type { ProofRun } from "./proof-runner.ts";
import type { TestEditSummary } from "./test-edits.ts";

export interface GatePlan {
  gates: Gate[];
  /** Those of the gates whose `run` names its tests. */
  reportingGates: Gate[];
  /** Whether the gates have run on the change by itself, so that their results can be compared with the base's. */
  isGatedAlone: boolean;
  edits: TestEditSummary;
}

export interface Findings {
  provenBy: string[];
  failures: ProofRun[];
  missing: string[];
  retired: string[];
  doubts: string[];
}

/** The gates that are known to run tests, or else all. */
export function findTestGates(gates: Gate[], reportingGates: Gate[]): Gate[] {
  const known = gates.filter((gate) => gate.tests || gate.junit || reportingGates.includes(gate));
  return known.length > 0 ? known : gates;
}

/** Runs each gate's old tests on the new code and its new tests on the old, and compares which tests ran. */
export async function runGates(experiment: Experiment, plan: GatePlan): Promise<Findings[]> {
  const { hasSource, tests, separateFiles } = experiment;
  const { gates, reportingGates, edits } = plan;
  const testGates = findTestGates(gates, reportingGates);
  // Any other gate may run tests too, such as those in a browser. A new file that nothing imports cannot weaken them.
  const onlyAddsFiles = separateFiles?.every(({ before }) => !before);
  const findings: Findings[] = [];
  let hasNames = reportingGates.length > 0;

  for (const gate of gates) {
    const runsTests = tests.length > 0 && testGates.includes(gate);
    const old = runsTests || (tests.length > 0 && !onlyAddsFiles) ? await runOldTests(experiment, gate) : undefined;
    const fresh = runsTests && hasSource ? await runNewTests(experiment, gate) : undefined;
    const { before, after } = await listTests(experiment, gate, plan, old?.isSelective ? "oldTests" : "before");
    hasNames ||= before.length > 0;
    const passed = new Set(fresh?.passedOnOldCode);
    const missing = findMissingTests(before, after, (name) => !hasSource || passed.has(name));
    const skipped = findNewlySkipped(before, after);
    findings.push({
      provenBy: fresh?.provenBy ?? [],
      failures: old?.runs.filter((run) => !run.passed) ?? [],
      missing,
      retired: findMissingTests(before, after),
      doubts: skipped.length > 0 ? [`It adds tests that do not run: ${listSome(skipped)}`] : [],
    });
  }
  // One file can keep all the others from running, which only the results of a whole gate would show.
  const guessed = [
    ...(reportingGates.length > 0 ? [] : edits.skipped.map((path) => `those that ${path} skips or leaves out`)),
    ...(hasNames ? [] : edits.removed.map((path) => `what is taken out of ${path}`)),
  ];
  return [...findings, { provenBy: [], failures: [], missing: guessed, retired: [], doubts: [] }];
}

/** The gate's tests before and after the change: all of them if `run` names them, or else those of the changed files. */
async function listTests(
  { separateFiles = [], run }: Experiment,
  gate: Gate,
  { reportingGates, isGatedAlone }: GatePlan,
  oldTree: TreeName,
): Promise<Record<"before" | "after", TestResult[]>> {
  const testsOf = async (tree: TreeName, files: (string | undefined)[]) => {
    const lists: TestResult[][] = [];
    for (const file of files) lists.push((await run(gate, tree, file)).tests ?? []);
    return lists.flat();
  };
  if (reportingGates.includes(gate) && isGatedAlone)
    return { before: await testsOf("before", [undefined]), after: await testsOf("after", [undefined]) };
  const files = gate.tests ? separateFiles : [];
  return {
    before: await testsOf(
      oldTree,
      files.flatMap(({ path, before }) => (before ? path : [])),
    ),
    after: await testsOf(
      "after",
      files.flatMap(({ path, after }) => (after ? path : [])),
    ),
  };
}

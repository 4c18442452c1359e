import type { Gate } from "../../config/config.ts";
import type { Proof } from "../../ledger/events/task.ts";
import { type Experiment, namesOf } from "./experiment.ts";
import { findMissingTests } from "./missing-tests.ts";
import { runNewTests } from "./new-tests.ts";
import { runOldTests } from "./old-tests.ts";
import type { ProofRun } from "./proof-runner.ts";
import { listRemovedTestFiles, type TestEditSummary } from "./test-edits.ts";

const NAMES_MAX = 20;
const OUTPUT_CHARACTERS = 4000;
const UNPROVEN = "No test or check fails without the change";

export interface ProofPlan {
  gates: Gate[];
  /** Those of the gates whose `run` names its tests. */
  reportingGates: Gate[];
  checks: Gate[];
  /** The gate that fails on the base, if one does. */
  redGate?: Gate;
  /** Whether the gates have run on the change by itself, so that their results can be compared with the base's. */
  isGatedAlone: boolean;
  edits: TestEditSummary;
}

interface Findings {
  provenBy: string[];
  failures: ProofRun[];
  missing: string[];
  doubts: string[];
}

/** The proof of a change on which nothing has been run. Docs need none. */
export const proofWithoutRuns = (needsProof: boolean): Proof => ({
  ...{ provenBy: [], broken: [], missing: [], hasComparedGates: false },
  doubts: needsProof ? [UNPROVEN] : [],
});

/** Runs what can show whether a change does something, and whether it changes what was tested. */
export async function prove(experiment: Experiment, plan: ProofPlan): Promise<Proof> {
  const { hasSource, tests } = experiment;
  const parts = [await runGates(experiment, plan), await runChecks(experiment, plan)];
  const all = <Key extends keyof Findings>(key: Key) => parts.flatMap((part): Findings[Key][number][] => part[key]);
  const provenBy = all("provenBy");
  const failures = all("failures");
  const isUnproven = provenBy.length === 0 && (hasSource || tests.length > 0);
  const output = failures.map(
    ({ command, tail }) => `$ ${command}\n${tail.slice(-OUTPUT_CHARACTERS / failures.length)}`,
  );
  return {
    provenBy: listFirst(provenBy),
    broken: listFirst(
      failures.flatMap((run) => (namesOf(run, "failed").length > 0 ? namesOf(run, "failed") : run.command)),
    ),
    output: output.join("\n") || undefined,
    missing: listFirst(all("missing")),
    doubts: [...(isUnproven ? [UNPROVEN] : []), ...plan.edits.doubts, ...all("doubts")],
    hasComparedGates: plan.isGatedAlone,
  };
}

async function runGates(experiment: Experiment, plan: ProofPlan): Promise<Findings> {
  const { hasSource, tests, separateFiles, run } = experiment;
  const { gates, reportingGates, redGate } = plan;
  const known = gates.filter((gate) => gate.tests || gate.junit || reportingGates.includes(gate));
  const testGates = known.length > 0 ? known : gates;
  // Any other gate may run tests too, such as those in a browser. A new file that nothing imports cannot weaken them.
  const onlyAddsFiles = separateFiles?.every(({ before }) => !before);
  const findings: Findings = { provenBy: [], failures: [], missing: [], doubts: [] };
  if (redGate && tests.length === 0 && plan.isGatedAlone) findings.provenBy.push(`gate ${redGate.name}`);
  let hasNames = false;

  for (const gate of gates) {
    const runsTests = tests.length > 0 && testGates.includes(gate);
    const old = runsTests || (tests.length > 0 && !onlyAddsFiles) ? await runOldTests(experiment, gate) : undefined;
    const fresh = runsTests && hasSource ? await runNewTests(experiment, gate) : undefined;
    findings.failures.push(...(old?.runs.filter(({ passed }) => !passed) ?? []));
    findings.provenBy = findings.provenBy.concat(fresh?.provenBy ?? []);

    let compared: [before: ProofRun[], after: ProofRun[]] | undefined;
    if (reportingGates.includes(gate) && plan.isGatedAlone)
      compared = [[await run(gate, "before")], [await run(gate, "after")]];
    else if (old?.isSelective && old.runs.some((one) => one.tests))
      compared = [old.runs, await runNewFiles(experiment, gate)];
    if (!compared) continue;
    hasNames = true;
    const [before = [], after = []] = compared.map((runs) => runs.flatMap((one) => one.tests ?? []));
    const passed = new Set(fresh?.passedOnOldCode);
    findings.missing = findings.missing.concat(
      findMissingTests(before, after, (name) => !hasSource || passed.has(name)),
    );
  }
  return hasNames ? findings : { ...findings, missing: listRemovedTestFiles(tests) };
}

async function runNewFiles({ separateFiles = [], run }: Experiment, gate: Gate): Promise<ProofRun[]> {
  const runs: ProofRun[] = [];
  for (const { path, after } of separateFiles) if (after) runs.push(await run(gate, "after", path));
  return runs;
}

/** That a check passes after the change is left to the gates, without which nothing lands. */
async function runChecks({ hasSource, run }: Experiment, { checks, edits }: ProofPlan): Promise<Findings> {
  const findings: Findings = { provenBy: [], failures: [], missing: [], doubts: [] };
  for (const check of checks) {
    // With no change to the source, the new tests are themselves what the check asks for.
    if (!(await run(check, hasSource ? "newTests" : "before")).passed) findings.provenBy.push(check.name);
    if (edits.rewritten.length === 0) continue;
    const withOldTests = await run(check, "oldTests");
    if (namesOf(withOldTests, "failed").length > 0) findings.failures.push(withOldTests);
    else if (!withOldTests.passed)
      findings.doubts.push(`The ${check.name} passes only with the change's own edits to tests`);
  }
  return findings;
}

function listFirst(names: string[]): string[] {
  const distinct = [...new Set(names)];
  const more = distinct.length - NAMES_MAX;
  return [...distinct.slice(0, NAMES_MAX).map((name) => name.slice(0, 300)), ...(more > 0 ? [`${more} more`] : [])];
}

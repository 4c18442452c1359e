import { bothEndsOf } from "../../common/plain-text.ts";
import type { Gate } from "../../config/config.ts";
import type { Proof } from "../../ledger/events/task.ts";
import { NOTHING_PROVES_IT } from "../../ledger/records/evidence.ts";
import { type Experiment, namesOf } from "./experiment.ts";
import { type Findings, type GatePlan, runGates } from "./gate-findings.ts";
import type { Sides } from "./sides.ts";

const NAMES_MAX = 20;
/** With more, the other changes in its batch are gated one by one. */
const RETIRED_MAX = 500;
const OUTPUT_CHARACTERS = 4000;

export interface ProofPlan extends GatePlan {
  checks: Gate[];
  /** The gate that fails on the base, if one does. */
  redGate?: Gate;
  /** The source changes only in its comments, or by empty files. */
  isInert: boolean;
}

/** Docs need no proof, but a changelog's entry claims a change. */
function doubtUnproven({ hasSource, tests, isOnlyChangelog }: Sides): string[] {
  if (isOnlyChangelog) return ["It changes nothing but a changelog"];
  return hasSource || tests.length > 0 ? [NOTHING_PROVES_IT] : [];
}

export const proofWithoutRuns = (sides: Sides): Proof => ({
  ...{ provenBy: [], broken: [], missing: [], hasComparedGates: false },
  doubts: doubtUnproven(sides),
});

/** Runs what can show whether a change does something, and whether it changes what was tested. */
export async function prove(experiment: Experiment, plan: ProofPlan): Promise<Proof> {
  const { redGate, isGatedAlone, edits } = plan;
  const parts = [...(await runGates(experiment, plan)), await runChecks(experiment, plan)];
  const all = <Key extends keyof Findings>(key: Key) => parts.flatMap((part): Findings[Key][number][] => part[key]);
  const mendsBase = redGate && isGatedAlone && experiment.tests.length === 0;
  const provenBy = [...(mendsBase ? [`gate ${redGate.name}`] : []), ...all("provenBy")];
  const failures = all("failures");
  const output = failures.map(
    ({ command, failure }) => `$ ${command}\n${bothEndsOf(failure?.report ?? "", OUTPUT_CHARACTERS / failures.length)}`,
  );
  const inert = plan.isInert ? ["Apart from tests, it adds only comments or empty files"] : [];
  return {
    provenBy: listFirst(provenBy),
    broken: listFirst(
      failures.flatMap((run) => (namesOf(run, "failed").length > 0 ? namesOf(run, "failed") : run.command)),
    ),
    output: output.join("\n") || undefined,
    missing: listFirst(all("missing")),
    retired: all("retired").length > 0 ? all("retired").slice(0, RETIRED_MAX) : undefined,
    doubts: [...(provenBy.length === 0 ? doubtUnproven(experiment) : inert), ...edits.doubts, ...all("doubts")],
    hasComparedGates: isGatedAlone,
  };
}

/** That a check passes after the change is left to the gates, without which nothing lands. */
async function runChecks({ hasSource, run }: Experiment, { checks, edits }: ProofPlan): Promise<Findings> {
  const findings: Findings = { provenBy: [], failures: [], missing: [], retired: [], doubts: [] };
  for (const check of checks) {
    // With no change to the source, the new tests are themselves what the check asks for.
    if (!(await run(check, hasSource ? "newTests" : "before")).passed) findings.provenBy.push(check.name);
    if (!edits.rewritesTests) continue;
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

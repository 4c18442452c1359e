import type { Gate } from "../../config/config.ts";
import { type Experiment, namesOf, ranAndPassed } from "./experiment.ts";
import type { ProofRun } from "./proof-runner.ts";

export interface NewTestResults {
  /** What fails on the old code, and passes on the new. */
  provenBy: string[];
  passedOnOldCode: string[];
}

/** Runs the changed test side against the base's source: only the files concerned, if the gate can. */
export async function runNewTests({ separateFiles, run }: Experiment, gate: Gate): Promise<NewTestResults> {
  const results: NewTestResults = { provenBy: [], passedOnOldCode: [] };
  /** False if the command does not run these tests, even on the new code. */
  const compare = async (file?: string): Promise<boolean> => {
    const onOld = await run(gate, "newTests", file);
    results.passedOnOldCode = results.passedOnOldCode.concat(namesOf(onOld, "passed"));
    if (ranAndPassed(onOld)) return true;
    const onNew = await run(gate, "after", file);
    if (!ranAndPassed(onNew)) return false;
    if (!onOld.passed)
      results.provenBy = results.provenBy.concat(listProving(onOld, onNew, file ?? `gate ${gate.name}`));
    return true;
  };
  let needsWholeGate = !gate.tests || !separateFiles;
  for (const { path, after } of (gate.tests && separateFiles) || []) {
    if (after && !(await compare(path))) needsWholeGate = true;
  }
  if (needsWholeGate && results.provenBy.length === 0) await compare();
  return results;
}

/** A test that fails before the change and is skipped after it proves nothing. */
function listProving(onOld: ProofRun, onNew: ProofRun, unnamed: string): string[] {
  if (!onNew.tests) return [unnamed];
  const passing = namesOf(onNew, "passed");
  const failed = new Set(namesOf(onOld, "failed"));
  const mended = passing.filter((name) => failed.has(name));
  if (mended.length > 0) return mended;
  // If nothing could be loaded or compiled, every test is absent, and the run as a whole is the evidence.
  if (!onOld.tests) return [unnamed];
  const seen = new Set(onOld.tests.map(({ name }) => name));
  return passing.filter((name) => !seen.has(name));
}

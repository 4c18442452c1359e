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
  const compare = async (file?: string, isNewFile = false): Promise<boolean> => {
    const onOld = await run(gate, "newTests", file);
    results.passedOnOldCode = results.passedOnOldCode.concat(namesOf(onOld, "passed"));
    if (ranAndPassed(onOld)) return true;
    const onNew = await run(gate, "after", file);
    if (!ranAndPassed(onNew)) return onNew.passed && Boolean(onNew.tests);
    const runOnBase = async () => (isNewFile ? undefined : run(gate, "before", file));
    const proving = onOld.passed
      ? []
      : onNew.tests
        ? await listProving(onOld, onNew, runOnBase)
        : [file ?? `gate ${gate.name}`];
    results.provenBy = results.provenBy.concat(proving);
    return true;
  };
  let needsWholeGate = !gate.tests || !separateFiles;
  for (const { path, before, after } of (gate.tests && separateFiles) || []) {
    if (after && !(await compare(path, !before))) needsWholeGate = true;
  }
  if (needsWholeGate && results.provenBy.length === 0) await compare();
  return results;
}

/** A test that fails before the change and is skipped after it proves nothing. */
async function listProving(
  onOld: ProofRun,
  onNew: ProofRun,
  runOnBase: () => Promise<ProofRun | undefined>,
): Promise<string[]> {
  const passing = namesOf(onNew, "passed");
  const failed = new Set(namesOf(onOld, "failed"));
  const mended = passing.filter((name) => failed.has(name));
  if (mended.length > 0) return mended;
  // The tests could not be loaded or compiled. That says nothing about the old ones among them.
  const known = new Set([onOld, await runOnBase()].flatMap((one) => one?.tests ?? []).map(({ name }) => name));
  return passing.filter((name) => !known.has(name));
}

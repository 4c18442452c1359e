import type { Gate } from "../../config/config.ts";
import { languageOf } from "../contract/exemptions/languages.ts";
import { type Experiment, ranAndPassed } from "./experiment.ts";
import type { ProofRun } from "./proof-runner.ts";

/** These load all test files into one process, so one file can patch what another tests. */
const SHARES_A_PROCESS = { languages: ["python", "ruby", "go"], runners: /\b(_?mocha|tape|jasmine|uvu|qunit|bun)\b/ };

export interface OldTestRuns {
  runs: ProofRun[];
  /** Only the changed test files were run. */
  isSelective: boolean;
}

/** Runs the base's test side against the changed source: only the files concerned, if the gate can. */
export async function runOldTests(experiment: Experiment, gate: Gate): Promise<OldTestRuns> {
  const runs = await runFileByFile(experiment, gate);
  return runs ? { runs, isSelective: true } : { runs: [await experiment.run(gate, "oldTests")], isSelective: false };
}

async function runFileByFile({ separateFiles, run }: Experiment, gate: Gate): Promise<ProofRun[] | undefined> {
  if (!gate.tests || !separateFiles || SHARES_A_PROCESS.runners.test(gate.tests)) return undefined;
  if (separateFiles.some(({ path }) => SHARES_A_PROCESS.languages.includes(languageOf(path) ?? ""))) return undefined;
  const runs: ProofRun[] = [];
  for (const { path } of separateFiles.filter(({ before }) => before)) {
    const result = await run(gate, "oldTests", path);
    // If it does not pass on the base either, the file is for another of the gate's runners.
    if (!ranAndPassed(result) && !ranAndPassed(await run(gate, "before", path))) return undefined;
    runs.push(result);
  }
  return runs;
}

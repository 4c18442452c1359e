import { posix } from "node:path";
import { yamlFields } from "../../../../gates/contract/protection/sections.ts";
import { commandsBehind, mainLine, runsTests } from "../commands.ts";
import type { Project } from "../project.ts";
import { pythonRecipe } from "../recipes/python.ts";
import { REPORT, withReport } from "./report.ts";
import { findRunner, RUNNERS } from "./runners.ts";
import { findTestRuns, type TestRun, wordsOf } from "./test-runs.ts";
import { testsCommand } from "./tests-command.ts";

/** A gate as the config has it. */
export interface GateSettings {
  run: string;
  tests?: string;
  junit?: string;
}

/** The gate for a command: it names every test, and can run one test file, as far as its runner allows. */
export function gateWithProof(project: Project, run: string, setup = ""): GateSettings {
  const runs = findTestRuns(project, run);
  const reporting = withReport(project, run, runs) ?? { run };
  // Of several runs, only the gate itself knows which one has a given file.
  const [only, ...others] = runs.length > 0 ? runs : pytestBehindTool(project, run, setup);
  const tests = only && others.length === 0 ? testsCommand(project, withoutListedFiles(project, only)) : undefined;
  const writesReport = only && tests && RUNNERS[only.name].results !== "output";
  return { run: reporting.run, tests, junit: writesReport ? REPORT : reporting.junit };
}

/** tox, nox and make cannot be given a file safely, so pytest is run in the environment that `setup` made. */
function pytestBehindTool(project: Project, run: string, setup: string): TestRun[] {
  const isWrapped = commandsBehind(project, run).some(
    (command) => /^[tn]ox( |$)/.test(mainLine(command)) || findRunner(command.words)?.name === "pytest",
  );
  const recipe = isWrapped && runsTests(project, run) ? pythonRecipe(project) : undefined;
  // Another install may hold a copy of the project, which would be tested in place of the change.
  const isEditable = recipe && (recipe.setup ? setup.includes(recipe.setup) : !setup);
  return isEditable ? findTestRuns(project, recipe.gates.test ?? "") : [];
}

/** borp always adds the files that its config lists. It wraps node's runner, which takes only those that it is given. */
function withoutListedFiles(project: Project, run: TestRun): TestRun {
  const settings = (name: string) => yamlFields(project.read(posix.join(run.folder, name)));
  if (run.name !== "borp" || ![".borp.yaml", ".borp.yml"].some((name) => settings(name).files)) return run;
  const start = [...run.words.slice(0, run.argsAt - 1), ...wordsOf("node")];
  const shared = run.words.filter(({ value }) => value === "--expose-gc");
  return { ...run, name: "node", argsAt: start.length, words: [...start, ...shared, ...wordsOf("--test")] };
}

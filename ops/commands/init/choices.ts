import { Failure, UserError } from "../../../common/errors.ts";
import { type Checkout, resolveTarget } from "../../../lanes/git/checkout.ts";
import { Git } from "../../../lanes/git/git.ts";
import { oneLine } from "../../terminal/print.ts";
import { prompt } from "../../terminal/prompt.ts";
import { selectAgents } from "./agents.ts";
import { type Checks, describeLeftOut, findChecks } from "./checks.ts";
import { runsTests } from "./commands.ts";
import { findSubjectRule } from "./commit-subject.ts";
import type { Choices } from "./config-text.ts";
import { readProject } from "./project.ts";
import { gateWithProof } from "./proof/gate.ts";
import { findRecipes } from "./recipes/recipes.ts";
import { chooseTaskFile } from "./task-file.ts";
import { findZones } from "./zones.ts";

export interface InitOptions {
  remote?: string;
  branch?: string;
  backlog?: string;
  setup?: string;
  gate?: string[];
  agent?: string;
  sandbox: boolean;
  yes?: boolean;
  json?: boolean;
}

const NO_GATE = "Found no test, lint or build command among the tracked files, and nothing may land without a gate.";
const NO_TESTS =
  "NO GATE RUNS TESTS, as far as `init` can tell, so a change that breaks behaviour can land. Add a test command to `gates`.";

/** Detects the settings from the repository; flags override them. It prompts only on a terminal. */
export async function chooseSettings(checkout: Checkout, options: InitOptions): Promise<Choices & { landsOn: string }> {
  const mayAsk = !options.yes && !options.json && process.stdin.isTTY && process.stderr.isTTY;
  const answer = async (question: string): Promise<string | undefined> => {
    const text = mayAsk ? await prompt(question) : "";
    if (text === undefined) throw new Failure("\nNothing was written.");
    return text || undefined;
  };
  const project = await readProject(checkout.folder);
  const git = new Git(checkout.folder);
  const target = resolveTarget(checkout, options);
  const remoteHead = `refs/remotes/${target.remote}/`;
  const known = await git.text(["symbolic-ref", "--quiet", `${remoteHead}HEAD`], { okExitCodes: [1, 128] });
  const usual = target.branch ?? (known.slice(remoteHead.length) || "the default branch");
  const found: Checks = options.gate
    ? { ...findRecipes(project), services: {}, ciFiles: [], leftOut: [], warnings: [] }
    : findChecks(project, target.branch ?? (known.slice(remoteHead.length) || "main"));

  let gates = options.gate ? nameGates(options.gate) : found.gates;
  if (Object.keys(gates).length === 0) {
    const typed = await answer(`${NO_GATE}\nWhich command fails when the project is broken? `);
    const leftOut = found.leftOut.map((entry) => `\nLeft out: ${oneLine(describeLeftOut(entry))}`).join("");
    if (!typed)
      throw new UserError(`${NO_GATE} Nothing was written. Name one: nightmill init --gate "./run-tests.sh"${leftOut}`);
    gates = nameGates([typed]);
  }

  const where = target.remote ?? "this repository";
  const typed = options.branch ?? (await answer(`Which branch of ${where} should work land on? [${usual}] `));
  if (
    typed !== undefined &&
    (await git.run(["check-ref-format", "--branch", typed], { okExitCodes: [128] })).code !== 0
  ) {
    throw new UserError(`"${typed}" cannot be the name of a branch. Give one such as main or nightly.`);
  }
  const backlog = options.backlog
    ? { name: options.backlog, warnings: [] }
    : await chooseTaskFile(checkout.folder, answer);
  const hasTests = Object.values(gates).some((gate) => runsTests(project, gate));
  const setup = options.setup ?? found.setup;
  const withProof = (run: string) => {
    const gate = gateWithProof(project, run, setup);
    // A command that the owner typed stays as it is.
    return !options.gate && Object.values(found.gates).includes(run) ? gate : { ...gate, run };
  };
  return {
    ...found,
    hasTests,
    warnings: [...found.warnings, ...backlog.warnings, ...(hasTests ? [] : [NO_TESTS])],
    remote: options.remote,
    branch: typed,
    landsOn: `${typed ?? usual} of ${where}`,
    backlog: backlog.name,
    setup,
    gates: Object.fromEntries(Object.entries(gates).map(([name, run]) => [name, withProof(run)])),
    subject: await findSubjectRule(project, git),
    selection: selectAgents(checkout.folder, options.agent),
    zones: findZones(project),
    sandbox: options.sandbox,
  };
}

function nameGates(commands: string[]): Record<string, string> {
  const gates: Record<string, string> = {};
  for (const [at, command] of commands.entries()) {
    const name = /lint|typecheck|build|format|test/.exec(command)?.[0] ?? "test";
    gates[name in gates ? `${name}-${at + 1}` : name] = command;
  }
  return gates;
}

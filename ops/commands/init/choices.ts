import { Failure, UserError } from "../../../common/errors.ts";
import { type Checkout, resolveTarget } from "../../../lanes/git/checkout.ts";
import { Git } from "../../../lanes/git/git.ts";
import { prompt } from "../../terminal/prompt.ts";
import { selectAgents } from "./agents.ts";
import type { Choices } from "./config-text.ts";
import { readProject } from "./project.ts";
import { findRecipes } from "./recipes/recipes.ts";
import { findTaskFile } from "./task-file.ts";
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
}

const NO_GATE = "Found no test, lint or build command among the tracked files, and nothing may land without a gate.";

/** Detects the settings from the repository; flags override them. It prompts only on a terminal. */
export async function chooseSettings(checkout: Checkout, options: InitOptions): Promise<Choices & { landsOn: string }> {
  const mayAsk = !options.yes && process.stdin.isTTY && process.stderr.isTTY;
  const answer = async (question: string): Promise<string | undefined> => {
    const text = mayAsk ? await prompt(question) : "";
    if (text === undefined) throw new Failure("\nNothing was written.");
    return text || undefined;
  };
  const project = await readProject(checkout.folder);
  const found = findRecipes(project);

  let gates = options.gate ? nameGates(options.gate) : found.gates;
  if (Object.keys(gates).length === 0) {
    const typed = await answer(`${NO_GATE}\nWhich command fails when the project is broken? `);
    if (!typed) throw new UserError(`${NO_GATE} Nothing was written. Name one: nightmill init --gate "./run-tests.sh"`);
    gates = nameGates([typed]);
  }

  const git = new Git(checkout.folder);
  const target = resolveTarget(checkout, options);
  const remoteHead = `refs/remotes/${target.remote}/`;
  const known = await git.text(["symbolic-ref", "--quiet", `${remoteHead}HEAD`], { okExitCodes: [1, 128] });
  const usual = target.branch ?? (known.slice(remoteHead.length) || "the default branch");
  const where = target.remote ?? "this repository";
  const typed = options.branch ?? (await answer(`Which branch of ${where} should work land on? [${usual}] `));
  if (
    typed !== undefined &&
    (await git.run(["check-ref-format", "--branch", typed], { okExitCodes: [128] })).code !== 0
  ) {
    throw new UserError(`"${typed}" cannot be the name of a branch. Give one such as main or nightly.`);
  }
  return {
    remote: options.remote,
    branch: typed,
    landsOn: `${typed ?? usual} of ${where}`,
    backlog: options.backlog ?? findTaskFile(checkout.folder) ?? "BACKLOG.md",
    setup: options.setup ?? found.setup,
    keep: found.keep,
    gates,
    selection: selectAgents(options.agent),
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

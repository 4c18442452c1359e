import { Failure, UserError } from "../../../common/errors.ts";
import { type Checkout, resolveTarget } from "../../../lanes/git/checkout.ts";
import { Git } from "../../../lanes/git/git.ts";
import { ask } from "../../terminal/prompt.ts";
import { findCrew } from "./agents.ts";
import type { Choices } from "./config-text.ts";
import { readProject } from "./project.ts";
import { findRecipes } from "./recipes/recipes.ts";
import { findTaskList } from "./task-file.ts";
import { findZones } from "./zones.ts";

export interface Answers {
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

/** What the repository shows, overruled by flags. It asks only on a terminal. */
export async function choose(checkout: Checkout, answers: Answers): Promise<Choices & { landsOn: string }> {
  const mayAsk = !answers.yes && process.stdin.isTTY && process.stderr.isTTY;
  const answer = async (question: string): Promise<string | undefined> => {
    const text = mayAsk ? await ask(question) : "";
    if (text === undefined) throw new Failure("\nNothing was written.");
    return text || undefined;
  };
  const project = await readProject(checkout.folder);
  const found = findRecipes(project);

  let gates = answers.gate ? nameGates(answers.gate) : found.gates;
  if (Object.keys(gates).length === 0) {
    const typed = await answer(`${NO_GATE}\nWhich command fails when the project is broken? `);
    if (!typed) throw new UserError(`${NO_GATE} Nothing was written. Name one: nightmill init --gate "./run-tests.sh"`);
    gates = nameGates([typed]);
  }

  const git = new Git(checkout.folder);
  const target = resolveTarget(checkout, answers);
  const remoteHead = `refs/remotes/${target.remote}/`;
  const known = await git.text(["symbolic-ref", "--quiet", `${remoteHead}HEAD`], { okExitCodes: [1, 128] });
  const usual = target.branch ?? (known.slice(remoteHead.length) || "the default branch");
  const where = target.remote ?? "this repository";
  const typed = answers.branch ?? (await answer(`Which branch of ${where} should work land on? [${usual}] `));
  if (
    typed !== undefined &&
    (await git.run(["check-ref-format", "--branch", typed], { okExitCodes: [128] })).code !== 0
  ) {
    throw new UserError(`"${typed}" cannot be the name of a branch. Give one such as main or nightly.`);
  }
  return {
    remote: answers.remote,
    branch: typed,
    landsOn: `${typed ?? usual} of ${where}`,
    backlog: answers.backlog ?? findTaskList(checkout.folder) ?? "BACKLOG.md",
    setup: answers.setup ?? found.setup,
    keep: found.keep,
    gates,
    crew: findCrew(answers.agent),
    zones: findZones(project),
    sandbox: answers.sandbox,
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

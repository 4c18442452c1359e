import { type Ci, readCi } from "./ci/ci.ts";
import type { LeftOut } from "./ci/job.ts";
import { isInstalled } from "./ci/programs.ts";
import type { Services } from "./ci/services.ts";
import { runsTests } from "./commands.ts";
import type { Project, Recipe } from "./project.ts";
import { findRecipes, listRecipes, type Recipes } from "./recipes/recipes.ts";

/** How a project is installed and checked. */
export interface Checks extends Recipes {
  services: Services;
  /** The CI files that the gates come from. */
  ciFiles: string[];
  leftOut: LeftOut[];
  warnings: string[];
}

const TOOLCHAIN = /^(node|npm|npx|pnpm|yarn|bun|bunx|uv|poetry|cargo|go|java|mvn|gradle|ruby|bundle|just|mise|make)$/;
const NODE_PROGRAMS = ["npm", "npx", "pnpm", "yarn", "bun", "bunx"];

/** What the project's CI checks, or else what its toolchains usually do. */
export function findChecks(project: Project, branch: string): Checks {
  const { ci, warnings } = chooseCi(project, branch);
  const { services, leftOut, files: ciFiles } = ci;
  if (ciFiles.length === 0) return { ...findRecipes(project), services, ciFiles, leftOut, warnings: [] };

  const recipes = listRecipes(project);
  const gates = { ...ci.gates };
  // Tests that CI runs and that were left out would fail here for the same reason.
  for (const { toolchain, gates: usual } of ci.hasTests || ci.dropsTests ? [] : recipes) {
    if (usual.test && runsTests(project, usual.test))
      gates["test" in gates ? `${toolchain}-test` : "test"] = usual.test;
  }
  const isIn = (commands: string[], { toolchain }: Recipe) => {
    const words = commands.join(" ").split(/[^\w]+/);
    return (NODE_PROGRAMS.includes(toolchain) ? NODE_PROGRAMS : [toolchain]).some((name) => words.includes(name));
  };
  const isUsed = (recipe: Recipe) =>
    recipe.toolchain === "git" ||
    isIn([...Object.values(gates), ...ci.toolchains], recipe) ||
    Object.values(gates).includes(recipe.gates.test ?? "");
  const used = recipes.filter(isUsed);
  // CI often leaves the install to an action, or to the build tool.
  const installs = used.flatMap((recipe) => (isIn(ci.setup, recipe) ? [] : (recipe.setup ?? [])));
  const setup = [...installs, ...ci.setup].join(" && ") || undefined;
  return { setup, gates, keep: used.flatMap(({ keep }) => keep ?? []), services, ciFiles, leftOut, warnings };
}

/** If the tests, or all checks, need a toolchain that is missing, the answer is to install it and not to go without. */
function chooseCi(project: Project, branch: string): { ci: Ci; warnings: string[] } {
  const ci = readCi(project, branch, isInstalled);
  if (ci.hasTests) return { ci, warnings: [] };
  const missing = new Set<string>();
  const full = readCi(project, branch, (program) => {
    if (!isInstalled(program) && TOOLCHAIN.test(program)) missing.add(program);
    return missing.has(program) || isInstalled(program);
  });
  if (!full.hasTests && ci.files.length > 0) return { ci, warnings: [] };
  const words = [full.setup, Object.values(full.gates), full.toolchains].flat().join(" ").split(/\W+/);
  const needed = [...missing].filter((program) => words.includes(program) || program === "java");
  const warn = (program: string) =>
    `${program} is not installed here, and the gates need it. Install it before a night.`;
  return { ci: full, warnings: needed.map(warn) };
}

export const describeLeftOut = ({ file, job, what, reason }: LeftOut): string =>
  `${[file.replace(".github/workflows/", ""), job, what && `\`${what}\``].filter(Boolean).join(", ")}: ${reason}`;

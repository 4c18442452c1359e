import type { Project, Recipe } from "../project.ts";
import { jvmRecipe } from "./jvm.ts";
import { nodeRecipe } from "./node.ts";
import { pythonRecipe } from "./python.ts";
import { bundlerRecipe } from "./ruby.ts";
import { submoduleRecipes } from "./submodules.ts";
import { taskRunnerRecipe } from "./task-runners.ts";

export interface Recipes {
  setup?: string;
  gates: Record<string, string>;
  keep: string[];
}

const CI_FILES = /^(\.github\/workflows\/[^/]+|\.gitlab-ci)\.ya?ml$/;

export function listRecipes(project: Project): Recipe[] {
  const finders = [nodeRecipe, pythonRecipe, cargoRecipe, goRecipe, jvmRecipe, bundlerRecipe];
  const found = finders.flatMap((find) => find(project) ?? []);
  // Beside another toolchain that has tests, a task runner is usually a wrapper of the same commands.
  const tasks = found.some(({ gates }) => gates.test) ? undefined : taskRunnerRecipe(project);
  return [...submoduleRecipes(project), ...found, ...(tasks ? [tasks] : [])];
}

/** The setup and gates of every toolchain found in the repository's top folder. */
export function findRecipes(project: Project): Recipes {
  const all = listRecipes(project);
  const withGates = all.filter(({ gates }) => Object.keys(gates).length > 0);
  const gates = withGates.flatMap(({ toolchain, gates }) =>
    Object.entries(gates).map(([name, run]) => [withGates.length > 1 ? `${toolchain}-${name}` : name, run]),
  );
  // They run in this order until their times are known, and tests take the longest.
  const isTest = ([name]: string[]): number => Number(name?.endsWith("test"));
  gates.sort((a, b) => isTest(a) - isTest(b));
  return {
    setup: all.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    gates: Object.fromEntries(gates),
    keep: all.flatMap(({ keep }) => keep ?? []),
  };
}

function cargoRecipe(project: Project): Recipe | undefined {
  if (!project.has("Cargo.toml")) return undefined;
  const locked = project.has("Cargo.lock") ? " --locked" : "";
  const workspace = /^\[workspace\b/m.test(project.read("Cargo.toml")) ? " --workspace" : "";
  const gates: Recipe["gates"] = { test: `cargo test${workspace}${locked}` };
  // Only a project that runs these in CI can be expected to pass them.
  const ci = project.readAll(CI_FILES);
  const clippy = /\bcargo clippy[\w =:-]*$/m.exec(ci)?.[0];
  if (clippy) gates.lint = clippy.trim();
  if (/\bcargo fmt\b.*--check/.test(ci)) gates.format = "cargo fmt --all --check";
  return { toolchain: "cargo", setup: `cargo fetch${locked}`, gates, keep: ["target"] };
}

function goRecipe(project: Project): Recipe | undefined {
  if (!project.has("go.mod")) return undefined;
  return { toolchain: "go", setup: "go mod download", gates: { test: "go test ./...", vet: "go vet ./..." } };
}

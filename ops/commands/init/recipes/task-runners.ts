import { parse } from "smol-toml";
import { fields } from "../ci/job.ts";
import { commandsBehind, rewritesFiles } from "../commands.ts";
import type { Project, Recipe } from "../project.ts";

/** The first of make, just and mise that has a test task, or else the first that has any check. */
export function taskRunnerRecipe(project: Project): Recipe | undefined {
  const rules = (files: RegExp) => (name: string) =>
    new RegExp(`^@?${name}( +[*+]\\w+| +\\w+=\\S+)*\\s*:(?!=)`, "m").test(project.readAll(files));
  const found = [
    recipeOf(project, "make", rules(/^(GNUm|M|m)akefile$/)),
    recipeOf(project, "just", rules(/^\.?justfile$/i)),
    recipeOf(project, "mise run", (name) => name in miseTasks(project)),
  ].filter(({ gates }) => Object.keys(gates).length > 0);
  return found.find(({ gates }) => gates.test) ?? found[0];
}

function recipeOf(project: Project, runner: string, hasTask: (name: string) => boolean): Recipe {
  const writes = (command: string) =>
    commandsBehind(project, command).some(({ words }) => rewritesFiles(words.join(" ")));
  const task = (...names: string[]) => names.filter(hasTask).map((name) => `${runner} ${name}`);
  const [test] = task("test", "check", "tests");
  const [build] = task("all", "build");
  const lint = task("lint", "lint-check").find((command) => !writes(command));
  const gates: Recipe["gates"] = {};
  if (test) gates.test = build ? `${build} && ${test}` : test;
  else if (build) gates.build = build;
  if (lint) gates.lint = lint;
  if (runner !== "mise run") return { toolchain: runner, gates };
  // mise refuses the config of a folder that it has not been told to trust, and every worktree is a new folder.
  for (const name of Object.keys(gates)) gates[name] = `export MISE_TRUSTED_CONFIG_PATHS="$PWD"; ${gates[name]}`;
  return { toolchain: "mise", gates };
}

function miseTasks(project: Project): object {
  const file = ["mise.toml", ".mise.toml", ".config/mise.toml", "mise/config.toml"].find(project.has);
  const scripts = project.files.flatMap((path) => /^\.?mise[-/]tasks\/([^/]+)$/.exec(path)?.[1] ?? []);
  try {
    return {
      ...fields(parse(project.read(file ?? "")).tasks),
      ...Object.fromEntries(scripts.map((name) => [name, ""])),
    };
  } catch {
    return {};
  }
}

import * as z from "zod";
import { messageOf, UserError } from "../../../../common/errors.ts";
import { checkingScript, packageScripts } from "../commands.ts";
import type { Project, Recipe } from "../project.ts";

const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
  workspaces: z.unknown().optional(),
});

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Manager = keyof typeof LOCKFILES;

const SCRIPTS = {
  test: ["test:ci", "test", "test:unit"],
  lint: ["lint"],
  types: ["typecheck", "type-check", "check-types", "check:types", "types", "test:types"],
  format: ["format:check", "check:format", "fmt:check", "format-check"],
};

/** A script that only prints, as npm's placeholder does, or that never ends. */
const UNUSABLE_SCRIPT = /^\s*((echo\b[^&|;]*|exit \d+|true|:)\s*(&&|;)?\s*)*$|--watch(All)?(?![\w=-])/;

export function nodeRecipe(project: Project): Recipe | undefined {
  if (!project.has("package.json")) return undefined;
  const { packageManager, scripts, workspaces } = readManifest(project);
  const isLocked = (manager: Manager) => LOCKFILES[manager].some(project.has);
  const manager = findManager(project);

  const usable = (names: string[]) =>
    names
      .flatMap((name) => checkingScript(scripts, name) ?? [])
      .find((name) => !UNUSABLE_SCRIPT.test(scripts[name] ?? ""));
  // `bun test` is Bun's own runner, whatever the script says.
  const run = (name: string) => (name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`);
  const runs = (script: string | undefined, other: string) =>
    script !== undefined &&
    ["pre", "", "post"].some((hook) => scripts[hook + script]?.split(/[\s&;|"']+/).includes(other));
  // Tests that update their snapshots can still fail, which is better than no tests.
  const test = usable(SCRIPTS.test) ?? SCRIPTS.test.find((name) => !UNUSABLE_SCRIPT.test(scripts[name] ?? ""));
  const build = UNUSABLE_SCRIPT.test(scripts.build ?? "") ? undefined : "build";
  const afterBuild = (name: string) => (build && !runs(name, build) ? `${run(build)} && ${run(name)}` : run(name));

  const gates: Recipe["gates"] = {};
  if (test) gates.test = afterBuild(test);
  else if (build) gates.build = run(build);
  // The packages of a workspace see each other's types through what they build.
  const isWorkspace = Boolean(workspaces) || project.has("pnpm-workspace.yaml");
  for (const gate of ["lint", "format", "types"] as const) {
    const name = usable(SCRIPTS[gate]);
    if (name && !runs(test, name)) gates[gate] = gate === "types" && isWorkspace ? afterBuild(name) : run(name);
  }
  const isBerry = project.has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(packageManager);
  return { toolchain: manager, setup: installCommand(manager, isLocked(manager), isBerry), gates };
}

function findManager(project: Project): Manager {
  const { packageManager } = readManifest(project);
  const managers = Object.keys(LOCKFILES) as Manager[];
  const declared = managers.find((name) => packageManager.startsWith(`${name}@`));
  return declared ?? managers.find((name) => LOCKFILES[name].some(project.has)) ?? "npm";
}

/** The commands for a list such as `["build", "test"]`, if every entry is a script of the package. */
export function scriptCommands(project: Project, list: string): string[] {
  const names = list.trim().startsWith("[") ? (list.match(/[^\s"',[\]]+/g) ?? []) : [];
  const scripts = packageScripts(project);
  const areScripts = names.every((name) => /^[\w:-]+$/.test(name) && scripts[name]);
  return areScripts ? names.map((name) => `${findManager(project)} run ${name}`) : [];
}

function installCommand(manager: Manager, isLocked: boolean, isBerry: boolean): string {
  if (manager === "npm") return isLocked ? "npm ci" : "npm install --no-package-lock";
  if (!isLocked) return `${manager} install`;
  return `${manager} install ${manager === "yarn" && isBerry ? "--immutable" : "--frozen-lockfile"}`;
}

function readManifest(project: Project): z.output<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(project.read("package.json")));
  } catch (error) {
    throw new UserError(`package.json cannot be read: ${messageOf(error)}. Fix it, and run \`nightmill init\` again.`);
  }
}

import { posix } from "node:path";
import picomatch from "picomatch";
import { folderOf } from "../../../lanes/git/tree.ts";
import { type Command, resolvePath } from "../commands.ts";
import { fieldsOf, jsonFields } from "../protection/sections.ts";
import { afterFlags, flagValues, type Tracer } from "./tracer.ts";
import { findWorkspaces } from "./workspaces.ts";

const MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const FOLDER_FLAGS = /^(-C|--(prefix|dir|cwd))$/;
const VALUED_FLAGS = /^(-[CF]|--(prefix|dir|cwd|filter|workspace|loglevel|reporter|scope|concurrency|from|include))$/;
const EVERY_WORKSPACE = /^(-r|-ws|--(recursive|workspaces))$/;
const INSTALL = /^(ci|i|install|clean-install|install-test|it|cit|install-ci-test|rebuild)$/;
const INSTALL_SCRIPTS = ["install", "prepublish", "prepare", "dependencies", "pnpm:devPreinstall"];
const NPM_SCRIPTS = new Map([
  ...["test", "t", "tst", "it", "cit", "install-test", "install-ci-test"].map((name): [string, string[]] => [
    name,
    ["test"],
  ]),
  ["start", ["start"]],
  ["stop", ["stop"]],
  ["pack", ["prepare", "pack"]],
  ["publish", ["prepublishOnly", "prepare", "pack", "publish"]],
]);

const manifestIn = (folder: string): string => posix.join(folder, "package.json");
const scriptsOf = (text: string): Record<string, unknown> => fieldsOf(jsonFields(text).scripts);

/** Protects the package scripts that a command runs, and follows them. */
export async function followPackageManager(tracer: Tracer, command: Command): Promise<void> {
  const [program = "", ...all] = command.words;
  const name = posix.basename(program);
  const words = all.includes("--") ? all.slice(0, all.indexOf("--")) : all;
  const operands = words.filter((word) => !word.startsWith("-"));
  const runHere = async (scripts: string[]) => {
    const folder = await findNearestPackage(tracer, command.folder);
    for (const script of scripts) await followScripts(tracer, folder, script);
  };
  if (MANAGERS.test(name)) return followManager(tracer, command, name, words);
  if (name === "node") return runHere(flagValues(words, /^--run$/));
  if (/^(run-[sp]|npm-run-all2?)$/.test(name)) return runHere(operands.map((word) => word.split(" ")[0] ?? ""));
  if (/^(turbo|lerna|nx)$/.test(name)) {
    const scripts = [...operands, ...flagValues(words, /^--targets?$/)].flatMap((word) => word.split(","));
    for (const folder of await findWorkspaces(tracer, command.folder)) {
      for (const script of scripts) await followScripts(tracer, folder, script, { optional: true });
    }
  }
  if (name === "composer" || (name === "deno" && words[0] === "task")) {
    const file = name === "deno" ? "deno.json" : "composer.json";
    const key = name === "deno" ? "tasks" : "scripts";
    tracer.protect(posix.join(command.folder, file), { name: `"${key}"`, read: (text) => jsonFields(text)[key] });
  }
}

/** Keeps the package that provides a tool from being swapped for a local or renamed one. */
export async function protectToolPackage(tracer: Tracer, { words: [program = ""], folder }: Command): Promise<void> {
  const name = program === "tsc" ? "typescript" : program;
  if (!/^[\w-]+$/.test(name) || !tracer.isFirstVisit(`provider ${name} ${folder}`)) return;
  const read = (text: string) => {
    const { dependencies, devDependencies, overrides, resolutions } = jsonFields(text);
    const versions = [dependencies, devDependencies, overrides, resolutions].map((group) => fieldsOf(group)[name]);
    return versions.filter((version) => typeof version === "string" && /^(npm:|file:|link:)|\//.test(version));
  };
  tracer.protect(manifestIn(folder), { name: `the source of the package "${name}"`, read });
}

async function followManager(tracer: Tracer, command: Command, manager: string, words: string[]): Promise<void> {
  const start = resolvePath(command.folder, flagValues(words, FOLDER_FLAGS)[0] ?? ".");
  if (start === undefined) return;
  const root = await findNearestPackage(tracer, start);
  // `-w` names a workspace to npm, and the workspace root to pnpm.
  const valued = manager === "npm" ? new RegExp(`${VALUED_FLAGS.source}|^-w$`) : VALUED_FLAGS;
  const chosen = flagValues(words, manager === "npm" ? /^(-w|--workspace)$/ : /^(-F|--filter)$/);
  let everywhere = words.some((word) => EVERY_WORKSPACE.test(word));
  let rest = afterFlags(words, valued);
  if (rest[0] === "workspace") {
    chosen[0] = rest[1] ?? "";
    rest = rest.slice(2);
  }
  if (rest[0] === "workspaces") {
    everywhere = true;
    rest = afterFlags(rest.slice(rest[1] === "foreach" ? 2 : 1), valued);
  }
  const [verb = manager === "yarn" ? "install" : "", ...operands] = rest;

  if (INSTALL.test(verb) && !words.includes("--ignore-scripts")) {
    for (const folder of [root, ...(await findWorkspaces(tracer, root))]) {
      for (const script of INSTALL_SCRIPTS) await followScripts(tracer, folder, script, { implicit: true });
    }
  }
  const explicit = /^(run|run-script)$/.test(verb);
  const named = explicit ? afterFlags(operands, valued) : rest;
  const builtIn = INSTALL.test(verb) || manager === "npm" || (manager === "bun" && verb === "test");
  const known = manager === "bun" ? undefined : NPM_SCRIPTS.get(verb);
  const scripts = known ?? (builtIn && !explicit ? [] : named.slice(0, 1));
  const several = everywhere || chosen.length > 0;
  const folders = several ? await findWorkspaces(tracer, root, chosen) : [root];
  if (words.includes("--include-workspace-root")) folders.push(root);
  const extra = command.words.includes("--") ? command.words.slice(command.words.indexOf("--") + 1) : [];
  for (const folder of folders) {
    for (const script of scripts) {
      const found = await followScripts(tracer, folder, script, { optional: several, extra });
      // These managers run an installed program when no script has its name.
      if (!found && manager !== "npm")
        await tracer.followCommand({ ...command, folder, words: named.slice(verb === "exec" ? 1 : 0) });
    }
  }
}

/** A package manager looks upwards for package.json, so a new one on the way would take over. */
async function findNearestPackage(tracer: Tracer, start: string): Promise<string> {
  let folder = start;
  for (; folder !== "" && !(await tracer.tree.entry(manifestIn(folder))); folder = folderOf(folder)) {
    if (!tracer.isTaskCheck) tracer.protect(manifestIn(folder));
  }
  return folder;
}

interface ScriptOptions {
  /** A package that lacks the script is skipped, and the change may add the script to it. */
  optional?: boolean;
  /** The manager runs the script automatically, so adding it changes the command. */
  implicit?: boolean;
  /** Arguments for the script. */
  extra?: string[];
}

async function followScripts(
  tracer: Tracer,
  folder: string,
  pattern: string,
  options: ScriptOptions = {},
): Promise<boolean> {
  const scripts = scriptsOf((await tracer.tree.text(manifestIn(folder))) ?? "");
  const glob = /^\/.+\/$/.test(pattern) ? pattern.replace(/[/^$]|\.(?=\*)/g, "").concat("*") : pattern;
  const names = glob.includes("*") ? Object.keys(scripts).filter((name) => picomatch.isMatch(name, glob)) : [pattern];
  const found = names.some((name) => Object.hasOwn(scripts, name));
  if (!found && (options.optional || (tracer.isTaskCheck && !options.implicit))) return false;
  for (const name of names.flatMap((main) => [`pre${main}`, main, `post${main}`])) {
    const extra = names.includes(name) ? (options.extra ?? []).join(" ") : "";
    if (!tracer.isFirstVisit(`script ${folder} ${name} ${extra}`)) continue;
    tracer.protect(manifestIn(folder), { name: `the script "${name}"`, read: (text) => scriptsOf(text)[name] });
    if (typeof scripts[name] === "string") await tracer.followShell(`${scripts[name]} ${extra}`, folder);
  }
  return found;
}

import { posix } from "node:path";
import type { Task } from "../../../backlog/task.ts";
import type { Config } from "../../../config/config.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { folderOf } from "../../../lanes/git/tree.ts";
import { type Command, parseCommands, resolvePath } from "../commands.ts";
import { isCodeUnderTest, TOOLING_FOLDER } from "./code-under-test.ts";
import { followMake } from "./make.ts";
import { followPackageManager, protectToolPackage } from "./packages.ts";
import { parseInvocation } from "./programs.ts";
import type { Protection, Tracer } from "./tracer.ts";

const STEPS_MAX = 20_000;
const SHELL_SCRIPT = /^#!.*\b(ba|da|z|k)?sh\b/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"'\n]+)["']/g;
const PYTHON_IMPORT = /^(?:from \.?|import )(\w+)/gm;

type IsUnderTest = (path: string, command: Command) => Promise<boolean>;

interface TraceOptions {
  origin: string;
  isUnderTest: IsUnderTest;
  isTaskCheck?: boolean;
}

/** The files and sections that define the commands in the owner's config. */
export async function traceConfigCommands(tree: Tree, config: Config): Promise<Protection[]> {
  const commands: [string, string | undefined][] = [
    ...config.gates.flatMap(({ name, run, tests }) =>
      [run, tests].map((command): [string, string | undefined] => [`the gate \`${name}\``, command]),
    ),
    ["`setup`", config.setup],
    ...Object.entries(config.services).flatMap(([name, { run, ready }]) =>
      [run, ready].map((command): [string, string | undefined] => [`the service \`${name}\``, command]),
    ),
    ["the deploy command", config.deploy?.run],
    ["the deploy's health check", config.deploy?.health],
    ["the deploy's rollback", config.deploy?.rollback],
  ];
  const isUnderTest: IsUnderTest = (path, command) => isCodeUnderTest(tree, path, command);
  const traces = [
    ...commands.map(([origin, text = ""]) => trace(tree, text, { origin, isUnderTest })),
    ...Object.values(config.agents).map(({ name, command = "" }) =>
      trace(tree, command, { origin: `the agent \`${name}\``, isUnderTest: async () => false }),
    ),
  ];
  return (await Promise.all(traces)).flat();
}

/** The files and sections that define the task's own `check:` commands. */
export async function traceTaskChecks(tree: Tree, task: Task): Promise<Protection[]> {
  const isUnderTest: IsUnderTest = (path, command) => isCodeUnderTest(tree, path, command, task);
  const traces = task.checks.map((text) =>
    trace(tree, text, { origin: "this task's `check:`", isUnderTest, isTaskCheck: true }),
  );
  return (await Promise.all(traces)).flat();
}

async function trace(
  tree: Tree,
  text: string,
  { origin, isUnderTest, isTaskCheck = false }: TraceOptions,
): Promise<Protection[]> {
  const protections: Protection[] = [];
  const steps = new Set<string>();
  const tracer: Tracer = {
    tree,
    isTaskCheck,
    protect: (path, section) => protections.push({ path, section, origin }),
    isFirstVisit: (step) => !steps.has(step) && steps.add(step).size < STEPS_MAX,
    followShell: async (script, folder, home) => {
      for (const command of parseCommands(script, folder, home)) await tracer.followCommand(command);
    },
    followCommand: (command) => followCommand(tracer, command, isUnderTest),
  };
  await tracer.followShell(text, "");
  return protections;
}

async function followCommand(tracer: Tracer, command: Command, isUnderTest: IsUnderTest): Promise<void> {
  const { folder, words } = command;
  if (words.length === 0 || !tracer.isFirstVisit(JSON.stringify(command))) return;
  const { programs = [], settings = [], wrapped, scripts = [], shell } = parseInvocation(command);
  const paths = (names: string[]) => names.flatMap((name) => resolvePath(folder, name) || []);
  for (const path of paths(settings)) {
    if (!tracer.isTaskCheck || (await tracer.tree.entry(path))) await protectFile(tracer, path);
  }
  for (const path of paths(programs)) {
    if (!(await isUnderTest(path, command))) await followProgram(tracer, path, folder, shell);
  }
  for (const script of scripts) await tracer.followShell(script, folder);
  if (wrapped) return tracer.followCommand({ ...command, words: wrapped });
  await protectToolPackage(tracer, command);
  await followPackageManager(tracer, command);
  await followMake(tracer, command);
}

/** Protects a file and the links that lead to it, and returns its real path. */
async function protectFile(tracer: Tracer, path: string): Promise<string> {
  const { target = path, links } = await tracer.tree.follow(path);
  for (const name of new Set([path, target, ...links])) tracer.protect(name);
  return target;
}

async function followProgram(tracer: Tracer, named: string, folder: string, shell = false): Promise<void> {
  const path = await protectFile(tracer, named);
  if (!tracer.isFirstVisit(`program ${path} ${folder}`)) return;
  const text = (await tracer.tree.text(path)) ?? "";
  const home = folderOf(path);
  if (shell || SHELL_SCRIPT.test(text) || /\.(ba)?sh$/.test(path)) return tracer.followShell(text, folder, home);
  // What a checker imports from a tooling folder is part of the checker. Its other imports are the code under test.
  const imports = [
    ...[...text.matchAll(RELATIVE_IMPORT)].flatMap(([, name]) =>
      ["", ".js", ".ts", "/index.js"].map((end) => name + end),
    ),
    ...(path.endsWith(".py") ? [...text.matchAll(PYTHON_IMPORT)].map(([, name]) => `${name}.py`) : []),
  ];
  for (const imported of imports.map((name) => posix.join(home, name))) {
    if (TOOLING_FOLDER.test(imported) && (await tracer.tree.entry(imported)))
      await followProgram(tracer, imported, folder);
  }
}

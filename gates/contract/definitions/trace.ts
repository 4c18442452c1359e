import { posix } from "node:path";
import type { Task } from "../../../backlog/task.ts";
import type { Config } from "../../../config/config.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { folderOf } from "../../../lanes/git/tree.ts";
import { type Command, commandsOf, pathFrom } from "../commands.ts";
import { followMake } from "./make.ts";
import { followPackageManager, guardProvider } from "./packages.ts";
import { readInvocation } from "./programs.ts";
import { isSubject, TOOLING_FOLDER } from "./subject.ts";
import type { Guard, Trail } from "./trail.ts";

const STEPS_MAX = 20_000;
const SHELL_SCRIPT = /^#!.*\b(ba|da|z|k)?sh\b/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"'\n]+)["']/g;
const PYTHON_IMPORT = /^(?:from \.?|import )(\w+)/gm;

type SubjectTest = (path: string, command: Command) => Promise<boolean>;

interface Start {
  origin: string;
  subject: SubjectTest;
  own?: boolean;
}

/** What defines the commands of the owner's config. */
export async function configGuards(tree: Tree, config: Config): Promise<Guard[]> {
  const commands: [string, string | undefined][] = [
    ...config.gates.map(({ name, run }): [string, string] => [`the gate \`${name}\``, run]),
    ["`setup`", config.setup],
    ["the deploy command", config.deploy?.run],
    ["the deploy's health check", config.deploy?.health],
    ["the deploy's rollback", config.deploy?.rollback],
  ];
  const subject: SubjectTest = (path, command) => isSubject(tree, path, command);
  const traces = [
    ...commands.map(([origin, text = ""]) => trace(tree, text, { origin, subject })),
    ...Object.values(config.agents).map(({ name, command = "" }) =>
      trace(tree, command, { origin: `the agent \`${name}\``, subject: async () => false }),
    ),
  ];
  return (await Promise.all(traces)).flat();
}

/** What defines the task's own `check:` commands. */
export async function checkGuards(tree: Tree, task: Task): Promise<Guard[]> {
  const subject: SubjectTest = (path, command) => isSubject(tree, path, command, task);
  const traces = task.checks.map((text) => trace(tree, text, { origin: "this task's `check:`", subject, own: true }));
  return (await Promise.all(traces)).flat();
}

async function trace(tree: Tree, text: string, { origin, subject, own = false }: Start): Promise<Guard[]> {
  const guards: Guard[] = [];
  const steps = new Set<string>();
  const trail: Trail = {
    tree,
    own,
    guard: (path, part) => guards.push({ path, part, origin }),
    enter: (step) => !steps.has(step) && steps.add(step).size < STEPS_MAX,
    shell: async (script, folder, home) => {
      for (const command of commandsOf(script, folder, home)) await trail.command(command);
    },
    command: (command) => followCommand(trail, command, subject),
  };
  await trail.shell(text, "");
  return guards;
}

async function followCommand(trail: Trail, command: Command, subject: SubjectTest): Promise<void> {
  const { folder, words } = command;
  if (words.length === 0 || !trail.enter(JSON.stringify(command))) return;
  const { programs = [], settings = [], wrapped, scripts = [], shell } = readInvocation(command);
  const paths = (names: string[]) => names.flatMap((name) => pathFrom(folder, name) || []);
  for (const path of paths(settings)) {
    if (!trail.own || (await trail.tree.entry(path))) await guardFile(trail, path);
  }
  for (const path of paths(programs)) {
    if (!(await subject(path, command))) await followProgram(trail, path, folder, shell);
  }
  for (const script of scripts) await trail.shell(script, folder);
  if (wrapped) return trail.command({ ...command, words: wrapped });
  await guardProvider(trail, command);
  await followPackageManager(trail, command);
  await followMake(trail, command);
}

/** Guards a file and the links that lead to it, and gives its real path. */
async function guardFile(trail: Trail, path: string): Promise<string> {
  const { target = path, links } = await trail.tree.follow(path);
  for (const guarded of new Set([path, target, ...links])) trail.guard(guarded);
  return target;
}

async function followProgram(trail: Trail, named: string, folder: string, shell = false): Promise<void> {
  const path = await guardFile(trail, named);
  if (!trail.enter(`program ${path} ${folder}`)) return;
  const text = (await trail.tree.text(path)) ?? "";
  const home = folderOf(path);
  if (shell || SHELL_SCRIPT.test(text) || /\.(ba)?sh$/.test(path)) return trail.shell(text, folder, home);
  // What a judge imports from among the tooling judges too; what it imports from elsewhere is what it judges.
  const imports = [
    ...[...text.matchAll(RELATIVE_IMPORT)].flatMap(([, name]) =>
      ["", ".js", ".ts", "/index.js"].map((end) => name + end),
    ),
    ...(path.endsWith(".py") ? [...text.matchAll(PYTHON_IMPORT)].map(([, name]) => `${name}.py`) : []),
  ];
  for (const imported of imports.map((name) => posix.join(home, name))) {
    if (TOOLING_FOLDER.test(imported) && (await trail.tree.entry(imported)))
      await followProgram(trail, imported, folder);
  }
}

import { posix } from "node:path";
import picomatch from "picomatch";
import { folderOf } from "../../../lanes/git/tree.ts";
import { type Command, resolvePath } from "../commands.ts";
import { createExpander, parseMakefile, type Statement, variablesIn } from "./makefile.ts";
import { flagValues, type Tracer } from "./tracer.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const VALUED_FLAGS = /^(-[CfIoW]|--(directory|file|makefile))$/;
/** These variables and special targets affect every recipe, even one that does not refer to them. */
const GLOBAL_NAMES = /^(SHELL|PATH|VPATH|(GNU)?MAKEFLAGS|MAKE|MAKEFILES|CC|CXX|\.(?!PHONY$|DEFAULT_GOAL$)[A-Z_]+)$/;
const COMPILED_FILE = /^[\w./$()-]+\.(c|cc|cpp|cxx|h|hpp|o|s|go|rs|java)$/;

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Protects the rules and variables that a `make` command's goals depend on, and follows their recipes. */
export async function followMake(
  tracer: Tracer,
  { words: [program = "", ...given], folder: start }: Command,
): Promise<void> {
  if (!/^g?make$/.test(posix.basename(program))) return;
  const words = given.flatMap((word) => /^(-[Cf])(.+)/.exec(word)?.slice(1) ?? word);
  const folder = resolvePath(start, flagValues(words, /^(-C|--directory)$/).join("/") || ".");
  if (folder === undefined) return;
  const named = flagValues(words, /^(-f|--file|--makefile)$/);
  const files = new Map<string, Statement[]>();
  for (const name of named.length > 0 ? named : MAKEFILES) await loadMakefile(tracer, folder, name, files);
  const statements = [...files.values()].flat();
  const expand = createExpander(statements);
  const targetsOf = (rule: Statement) => (rule.kind === "rule" ? wordsOf(expand(rule.name)) : []);
  const defaultGoalOf = (all: Statement[]) =>
    all.findLast(({ name }) => name === ".DEFAULT_GOAL")?.value ??
    all.flatMap(targetsOf).find((name) => !/^\.|%/.test(name));
  const givenGoals = words.filter((word, at) => !/^-|=|^\d+$/.test(word) && !VALUED_FLAGS.test(words[at - 1] ?? ""));
  const goals = givenGoals.length > 0 ? givenGoals : [defaultGoalOf(statements) ?? "all"];
  if (tracer.isTaskCheck && !statements.some((rule) => targetsOf(rule).some((name) => goals.includes(name)))) return;

  const targets = new Set(goals);
  const variables = new Set<string>();
  const matchesTarget = (pattern: string) => {
    const [head = "", tail] = pattern.split("%");
    return tail === undefined
      ? targets.has(head)
      : [...targets].some((one) => one.startsWith(head) && one.endsWith(tail));
  };
  const affectsGoals = (one: Statement) =>
    one.kind === "directive" ||
    GLOBAL_NAMES.test(one.name) ||
    (one.kind === "rule"
      ? targetsOf(one).some(matchesTarget)
      : variables.has(one.name) || one.operator.includes("export"));
  for (let known = -1; known < targets.size + variables.size; ) {
    known = targets.size + variables.size;
    for (const statement of statements.filter(affectsGoals)) {
      for (const name of variablesIn(statement)) variables.add(name);
      const exported = /^export (.*)/.exec(statement.kind === "directive" ? statement.value : "")?.[1] ?? "";
      for (const name of wordsOf(exported)) variables.add(name);
      if (statement.kind === "rule") for (const name of wordsOf(expand(statement.value))) targets.add(name);
    }
  }

  const phonyIn = (all: Statement[]) =>
    all.flatMap(({ name, value }) => (name === ".PHONY" ? wordsOf(expand(value)) : []));
  const phony = new Set(phonyIn(statements).filter((name) => targets.has(name)));
  const oldWords = new Set(statements.flatMap(({ value }) => wordsOf(value)));
  // Adding a source file to a list is ordinary work, and does not count as a change.
  const withoutNewSources = (value: string) =>
    wordsOf(value).filter((word) => oldWords.has(word) || !COMPILED_FILE.test(word));
  const read = (text: string) => {
    const all = parseMakefile(text);
    const kept = all.filter(affectsGoals).map((one) => ({ ...one, value: withoutNewSources(one.value) }));
    return [kept, new Set(phonyIn(all).filter((name) => phony.has(name))), givenGoals.length > 0 || defaultGoalOf(all)];
  };
  for (const path of files.keys()) {
    // Even an empty new GNUmakefile would take precedence over the Makefile.
    const wouldShadow = MAKEFILES.includes(posix.basename(path)) && !(await tracer.tree.entry(path));
    tracer.protect(path, wouldShadow ? undefined : { name: `what \`make ${goals.join(" ")}\` runs`, read });
  }
  for (const rule of statements.filter((one) => one.recipe.length > 0 && affectsGoals(one))) {
    for (const name of targetsOf(rule).filter((one) => targets.has(one) && !phony.has(one))) {
      // A new file with the target's name would make the target up to date, and its recipe would not run.
      const path = resolvePath(folder, name);
      if (path && !tracer.isTaskCheck && !(await tracer.tree.entry(path))) tracer.protect(path);
    }
    const [first = ""] = wordsOf(expand(rule.value));
    for (const line of rule.recipe) {
      const script = expand(line).replace(/^[\s@+-]+/gm, "");
      await tracer.followShell(
        script.replace(/\$[$<]/g, (sign) => (sign === "$$" ? "$" : first)),
        folder,
      );
    }
  }
}

/** Reads a makefile and those that it includes. Missing files and globs are recorded as empty. */
async function loadMakefile(
  tracer: Tracer,
  folder: string,
  name: string,
  files: Map<string, Statement[]>,
): Promise<void> {
  if (name.includes("*")) {
    const home = resolvePath(folder, folderOf(name) || ".");
    if (home !== undefined) files.set(posix.join(home, posix.basename(name)), []);
    for (const file of home === undefined ? [] : (await tracer.tree.entries(home)).keys()) {
      const matches = !file.includes("*") && picomatch.isMatch(file, posix.basename(name));
      if (matches) await loadMakefile(tracer, folder, posix.join(folderOf(name), file), files);
    }
    return;
  }
  const path = resolvePath(folder, name);
  if (!path || files.has(path)) return;
  const { target = path, links } = await tracer.tree.follow(path);
  for (const link of links) tracer.protect(link);
  if (files.has(target)) return;
  const statements = parseMakefile((await tracer.tree.text(target)) ?? "");
  files.set(target, statements);
  for (const { kind, value } of statements) {
    const included = kind === "directive" && /^[-s]?include (.*)/.exec(value)?.[1];
    if (!included) continue;
    const names = createExpander([...files.values()].flat())(included).replace(/\$\(wildcard ([^()]*)\)/g, "$1");
    for (const one of wordsOf(names)) await loadMakefile(tracer, folder, one, files);
  }
}

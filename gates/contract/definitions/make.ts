import { posix } from "node:path";
import picomatch from "picomatch";
import { folderOf } from "../../../lanes/git/tree.ts";
import { type Command, pathFrom } from "../commands.ts";
import { expander, readMakefile, type Statement, variablesIn } from "./makefile.ts";
import { flagValues, type Trail } from "./trail.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const VALUED_FLAGS = /^(-[CfIoW]|--(directory|file|makefile))$/;
/** These act on every recipe, with no reference to them. */
const AMBIENT = /^(SHELL|PATH|VPATH|(GNU)?MAKEFLAGS|MAKE|MAKEFILES|CC|CXX|\.(?!PHONY$|DEFAULT_GOAL$)[A-Z_]+)$/;
const COMPILED_FILE = /^[\w./$()-]+\.(c|cc|cpp|cxx|h|hpp|o|s|go|rs|java)$/;

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Guards what the goals of a `make` command consist of, and follows their recipes. */
export async function followMake(
  trail: Trail,
  { words: [program = "", ...given], folder: start }: Command,
): Promise<void> {
  if (!/^g?make$/.test(posix.basename(program))) return;
  const words = given.flatMap((word) => /^(-[Cf])(.+)/.exec(word)?.slice(1) ?? word);
  const folder = pathFrom(start, flagValues(words, /^(-C|--directory)$/).join("/") || ".");
  if (folder === undefined) return;
  const named = flagValues(words, /^(-f|--file|--makefile)$/);
  const files = new Map<string, Statement[]>();
  for (const name of named.length > 0 ? named : MAKEFILES) await load(trail, folder, name, files);
  const statements = [...files.values()].flat();
  const expand = expander(statements);
  const targetsOf = (rule: Statement) => (rule.kind === "rule" ? wordsOf(expand(rule.name)) : []);
  const defaultOf = (all: Statement[]) =>
    all.findLast(({ name }) => name === ".DEFAULT_GOAL")?.value ??
    all.flatMap(targetsOf).find((name) => !/^\.|%/.test(name));
  const asked = words.filter((word, at) => !/^-|=|^\d+$/.test(word) && !VALUED_FLAGS.test(words[at - 1] ?? ""));
  const goals = asked.length > 0 ? asked : [defaultOf(statements) ?? "all"];
  if (trail.own && !statements.some((rule) => targetsOf(rule).some((name) => goals.includes(name)))) return;

  const [targets, variables] = [new Set(goals), new Set<string>()];
  const builds = (pattern: string) => {
    const [head = "", tail] = pattern.split("%");
    return tail === undefined
      ? targets.has(head)
      : [...targets].some((one) => one.startsWith(head) && one.endsWith(tail));
  };
  const matters = (one: Statement) =>
    one.kind === "directive" ||
    AMBIENT.test(one.name) ||
    (one.kind === "rule" ? targetsOf(one).some(builds) : variables.has(one.name) || one.manner.includes("export"));
  for (let known = -1; known < targets.size + variables.size; ) {
    known = targets.size + variables.size;
    for (const statement of statements.filter(matters)) {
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
  // One more source file in a list of them is ordinary work.
  const withoutNewSources = (value: string) =>
    wordsOf(value).filter((word) => oldWords.has(word) || !COMPILED_FILE.test(word));
  const read = (text: string) => {
    const all = readMakefile(text);
    const kept = all.filter(matters).map((one) => ({ ...one, value: withoutNewSources(one.value) }));
    return [kept, new Set(phonyIn(all).filter((name) => phony.has(name))), asked.length > 0 || defaultOf(all)];
  };
  for (const path of files.keys()) {
    // An empty GNUmakefile would already hide the Makefile.
    const hides = MAKEFILES.includes(posix.basename(path)) && !(await trail.tree.entry(path));
    trail.guard(path, hides ? undefined : { name: `what \`make ${goals.join(" ")}\` runs`, read });
  }
  for (const rule of statements.filter((one) => one.recipe.length > 0 && matters(one))) {
    for (const name of targetsOf(rule).filter((one) => targets.has(one) && !phony.has(one))) {
      // A file of a target's name would make it up to date.
      const path = pathFrom(folder, name);
      if (path && !trail.own && !(await trail.tree.entry(path))) trail.guard(path);
    }
    const [first = ""] = wordsOf(expand(rule.value));
    for (const line of rule.recipe) {
      const script = expand(line).replace(/^[\s@+-]+/gm, "");
      await trail.shell(
        script.replace(/\$[$<]/g, (sign) => (sign === "$$" ? "$" : first)),
        folder,
      );
    }
  }
}

/** Reads a makefile and those that it includes. A missing one, and a glob, are listed as empty. */
async function load(trail: Trail, folder: string, name: string, files: Map<string, Statement[]>): Promise<void> {
  if (name.includes("*")) {
    const home = pathFrom(folder, folderOf(name) || ".");
    if (home !== undefined) files.set(posix.join(home, posix.basename(name)), []);
    for (const file of home === undefined ? [] : (await trail.tree.entries(home)).keys()) {
      const matches = !file.includes("*") && picomatch.isMatch(file, posix.basename(name));
      if (matches) await load(trail, folder, posix.join(folderOf(name), file), files);
    }
    return;
  }
  const path = pathFrom(folder, name);
  if (!path || files.has(path)) return;
  const { target = path, links } = await trail.tree.follow(path);
  for (const link of links) trail.guard(link);
  if (files.has(target)) return;
  const statements = readMakefile((await trail.tree.text(target)) ?? "");
  files.set(target, statements);
  for (const { kind, value } of statements) {
    const included = kind === "directive" && /^[-s]?include (.*)/.exec(value)?.[1];
    if (!included) continue;
    const names = expander([...files.values()].flat())(included).replace(/\$\(wildcard ([^()]*)\)/g, "$1");
    for (const one of wordsOf(names)) await load(trail, folder, one, files);
  }
}

import { posix } from "node:path";
import type { BacklogProblem, BacklogTask } from "../../backlog/snapshot.ts";
import type { Config } from "../../config/config.ts";
import { builtInKind } from "../../gates/contract/protection/built-in.ts";
import { findProtectedChanges, isConfigFile } from "../../gates/contract/protection/protection.ts";
import { Git } from "../../lanes/git/git.ts";
import { Objects } from "../../lanes/git/objects.ts";
import { Tree } from "../../lanes/git/tree.ts";

interface Repository {
  checkout: string;
  config: Config;
}

/** A protected path, and why it is, as in "is a git hook". */
type Protected = { path: string; reason: string };

const WORD = /[^\s`"'()<>[\]{},;:!?#*=]+/g;
const ADDRESS = /:\/\/\S+/g;
/** A path, or a name such as Makefile. A plain word is left out, even if `protect` has a folder of that name. */
const MAY_BE_FILE = /[./]|file$|^[A-Z]+$/;
const PATH_CHARS_MAX = 255;

/** One warning for each line that names a protected file, and does not allow it. With no repository, built-in kinds only. */
export async function warnOfProtectedFiles(tasks: BacklogTask[], repository?: Repository): Promise<BacklogProblem[]> {
  const named = tasks.map((task) => ({ task, names: namesIn(`${task.title}\n${task.details}`) }));
  const all = [...new Set(named.flatMap(({ names }) => names))];
  const [task] = tasks;
  if (!task || all.length === 0) return [];
  const found = (repository && (await findInRepository(all, task, repository))) ?? findBuiltIn(all);
  return named.flatMap(({ task: { file, fileInFolder, line, goal, ...own }, names }) => {
    const { scope } = goal ?? own;
    const allowed = scope.map((path) => `/${posix.normalize(path)}/`);
    // A line may name a file by the end of its path, or by its folder.
    const isAllowed = (name: string) => !isConfigFile(name) && allowed.some((path) => path.includes(`/${name}/`));
    const files = names.filter((name) => !isAllowed(name)).flatMap((name) => found.get(name) ?? []);
    return files.length > 0
      ? [{ file, fileInFolder, line, message: describe([...new Set(files)], scope, goal?.id) }]
      : [];
  });
}

function namesIn(text: string): string[] {
  return (text.replace(ADDRESS, "").match(WORD) ?? [])
    .filter((word) => word.length <= PATH_CHARS_MAX)
    .map((word) => word.replace(/^\.?\/|\.+$/g, ""))
    .filter((word) => MAY_BE_FILE.test(word) && !word.startsWith(".."))
    .map((word) => word.replace(/\/$/, ""))
    .filter(Boolean);
}

function findBuiltIn(names: string[]): Map<string, Protected> {
  return new Map(
    names.flatMap((path): [string, Protected][] => {
      const kind = isConfigFile(path) ? "Nightmill's config" : builtInKind(path);
      return kind ? [[path, { path, reason: `is ${kind}` }]] : [];
    }),
  );
}

/** Undefined if the checkout has no commit yet. */
async function findInRepository(names: string[], task: BacklogTask, { checkout, config }: Repository) {
  const git = new Git(checkout);
  const objects = new Objects(git);
  try {
    const base = (await objects.info("HEAD"))?.oid;
    if (!base) return undefined;
    const pathOf = createNameLookup(await git.fields(["ls-files", "-z"]));
    const tree = new Tree(objects, base);
    // With one tree on both sides, no section has changed, so only the files that are protected whole are found.
    const input = { objects, base, commit: base, config, task: { ...task, checks: [] } };
    const found = await findProtectedChanges(input, [...new Set(names.map(pathOf))], tree, tree);
    const byPath = new Map(found.map((one) => [one.path, one]));
    return new Map(names.map((name) => [name, byPath.get(pathOf(name))]));
  } finally {
    await objects.close();
  }
}

/** A bare name stands for the tracked file of that name, if there is only one. */
function createNameLookup(tracked: string[]): (name: string) => string {
  const paths = new Map<string, string>();
  for (const path of tracked) {
    const name = posix.basename(path);
    paths.set(name, paths.has(name) ? name : path);
  }
  return (name) => paths.get(name) ?? name;
}

function describe(files: Protected[], scope: string[], goal?: string): string {
  const what = files.map(({ path, reason }) => `${path} ${reason}`).join("; ");
  if (files.some(({ path }) => isConfigFile(path)))
    return `${what}. No builder may change the config: edit it yourself.`;
  const paths = [...files.map(({ path }) => path), ...(scope.length > 0 ? scope : ["**"])];
  const it = files.length > 1 ? "them" : "it";
  return `${what}. A change to ${it} will wait for \`nightmill approve\`, unless the line ${goal ? `${goal} ` : ""}gets scope:${paths}`;
}

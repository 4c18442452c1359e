import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { log } from "../../common/log.ts";
import type { Paths } from "../../config/paths.ts";
import type { Objects } from "../git/objects.ts";
import { literalPattern } from "../git/untracked.ts";
import { newLogFile } from "../log-files.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult, Sandbox } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import { copiedFingerprint, copyInto } from "./copied-files.ts";
import type { Recipe, SetupRun, WorkspaceSpec } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

export class SetupFailure extends Error {
  readonly result: ProcessResult;
  readonly log: string;

  constructor(result: ProcessResult, log: string) {
    const lastLine = result.tail.trim().split("\n").at(-1);
    super(`setup ${describeExit(result.exit)}${lastLine ? `: ${lastLine}` : ""} (log: ${log})`);
    this.result = result;
    this.log = log;
  }
}

const MANIFEST =
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|\.yarnrc(\.yml)?|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|Pipfile|(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)|Cargo\.toml|go\.(mod|sum|work)|Gemfile|composer\.json|pom\.xml|mix\.exs|[^/]+\.(lockb?|gemspec|csproj|gradle(\.kts)?))$|^patches\//;

/** `npm ci` also builds this, from the sources of the moment; a later candidate must not be tested against it. */
const BUILD_OUTPUT = /(^|\/)dist\/$/;

interface SetupContext {
  paths: Pick<Paths, "checkout" | "logs">;
  sandbox: Sandbox;
  onSetup(run: SetupRun): void;
  signal: AbortSignal;
}

export const setupCommandOf = ({ recipe }: { recipe: string }): string => recipe.split("\0")[0] ?? "";

/** Whether `setup` would do something else for one commit than for the other. */
export async function affectsSetup(
  objects: Objects,
  setup: string | undefined,
  from: string,
  to: string,
): Promise<boolean> {
  if (!setup || from === to) return false;
  if (!(await objects.info(from))) return true;
  const named = new Set(setup.split(/[\s;&|"'=]+/).map((word) => posix.normalize(word)));
  return (await objects.changes(from, to)).some(({ path }) => MANIFEST.test(path) || named.has(path));
}

/** The ignored files that a worktree may keep between runs. */
export function reusablePatterns(tree: Worktree, { keep }: Recipe): string[] {
  return [...keep, ...(tree.stamp.setup?.made ?? []).map(literalPattern)];
}

/** Gives a checked-out worktree its `copy` files and, if they are out of date, its dependencies. */
export async function installDependencies(tree: Worktree, spec: WorkspaceSpec, context: SetupContext): Promise<void> {
  const { setup, copy, keep } = spec.recipe;
  const recipe = setup && `${setup}\0${copiedFingerprint(context.paths.checkout, copy)}`;
  tree.clone.ignore(keep);
  const done = tree.stamp.setup;
  const isCurrent =
    done?.recipe === recipe &&
    (!done ||
      (done.made.every((path) => existsSync(join(tree.folder, path))) &&
        !(await affectsSetup(tree.clone.objects, setup, done.commit, spec.commit))));
  if (!isCurrent) {
    log.info({ worktree: tree.name, commit: spec.commit, installedFor: done?.commit }, "dependencies are out of date");
    tree.updateStamp({ setup: undefined });
    await tree.clean(keep);
    if (recipe) await runSetup(tree, spec, recipe, context);
  }
  await copyInto(tree, spec.commit, context.paths.checkout, copy);
}

async function runSetup(tree: Worktree, spec: WorkspaceSpec, recipe: string, context: SetupContext): Promise<void> {
  const { commit } = spec;
  const { paths, sandbox, signal } = context;
  await copyInto(tree, commit, paths.checkout, spec.recipe.copy);
  const logFile = newLogFile(paths.logs, "gates", `setup-${tree.name}`);
  tree.updateStamp({ untidy: true });
  const result = await sandbox.run({
    argv: shellArgv(setupCommandOf({ recipe })),
    cwd: tree.folder,
    logFile,
    limits: spec.recipe.setupLimits,
    progress: { folder: tree.folder, cpu: true },
    signal,
  });
  const passed = succeeded(result.exit);
  context.onSetup({ tree: tree.name, passed, commit, durationMs: result.durationMs, log: logFile });
  // What setup does to tracked files, such as a lockfile, is no part of the tree under test.
  await tree.checkOut(commit);
  if (!passed) throw new SetupFailure(result, logFile);
  const made = (await tree.untracked("all")).filter((path) => !BUILD_OUTPUT.test(path));
  const unignored = (await tree.untracked("unignored")).map(literalPattern);
  tree.clone.ignore(unignored);
  tree.updateStamp({ untidy: false, setup: { recipe, commit, made, unignored } });
  await tree.clean(reusablePatterns(tree, spec.recipe));
}

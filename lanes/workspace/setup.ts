import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { literalPattern } from "../git/untracked.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import { newLogFile, type Workshop } from "../workshop.ts";
import { copiedFingerprint, copyInto } from "./copied-files.ts";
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

/** Whether `setup` would do something else for one commit than for the other. */
export async function changesSetup({ config, clone }: Workshop, from: string, to: string): Promise<boolean> {
  if (!config.setup || from === to) return false;
  if (!(await clone.objects.info(from))) return true;
  const named = new Set(config.setup.split(/[\s;&|"'=]+/).map((word) => posix.normalize(word)));
  return (await clone.objects.changes(from, to)).some(({ path }) => MANIFEST.test(path) || named.has(path));
}

/** The ignored files that a worktree may keep between candidates. */
function sparedPatterns(tree: Worktree, { config }: Workshop): string[] {
  return [...config.keep, ...(tree.stamp.setup?.made ?? []).map(literalPattern)];
}

/** Gives a worktree that has `commit` checked out its `copy` files and, if they are out of date, its dependencies. */
export async function provide(tree: Worktree, commit: string, workshop: Workshop, signal?: AbortSignal): Promise<void> {
  const { config } = workshop;
  const recipe = config.setup && `${config.setup}\0${copiedFingerprint(workshop)}`;
  workshop.clone.ignore(config.keep);
  const done = tree.stamp.setup;
  const isCurrent =
    done?.recipe === recipe &&
    (!done ||
      (done.made.every((path) => existsSync(join(tree.folder, path))) &&
        !(await changesSetup(workshop, done.commit, commit))));
  if (!isCurrent) {
    tree.restamp({ setup: undefined });
    await tree.clean(config.keep);
    if (config.setup && recipe) await install(tree, commit, { command: config.setup, recipe, signal }, workshop);
  }
  await copyInto(tree, commit, workshop);
}

async function install(
  tree: Worktree,
  commit: string,
  { command, recipe, signal }: { command: string; recipe: string; signal?: AbortSignal },
  workshop: Workshop,
): Promise<void> {
  const { config, sandbox, ledger, paths, clone } = workshop;
  await copyInto(tree, commit, workshop);
  const log = newLogFile(paths, "gates", `setup-${tree.name}`);
  const limits = { totalMs: config.limits.build, silenceMs: config.limits.silence };
  const progress = { folder: tree.folder, cpu: true };
  tree.restamp({ untidy: true });
  const result = await sandbox.run({
    argv: shellArgv(command),
    cwd: tree.folder,
    logFile: log,
    limits,
    progress,
    signal,
  });
  const passed = succeeded(result.exit);
  ledger.append({ kind: "setup.finished", tree: tree.name, passed, commit, durationMs: result.durationMs, log });
  // What setup does to tracked files, such as a lockfile, is no part of the tree under test.
  await tree.checkOut(commit);
  if (!passed) throw new SetupFailure(result, log);
  const made = (await tree.untracked("all")).filter((path) => !BUILD_OUTPUT.test(path));
  const unignored = (await tree.untracked("unignored")).map(literalPattern);
  clone.ignore(unignored);
  tree.restamp({ untidy: false, setup: { recipe, commit, made, unignored } });
  await tree.clean(sparedPatterns(tree, workshop));
}

/** Checks out a commit with nothing left of what ran here before. */
export async function freshen(tree: Worktree, commit: string, workshop: Workshop, signal?: AbortSignal): Promise<void> {
  await tree.checkOut(commit);
  await tree.clean(sparedPatterns(tree, workshop));
  tree.giveGit(commit);
  await provide(tree, commit, workshop, signal);
}

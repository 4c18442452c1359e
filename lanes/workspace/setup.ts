import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ancestorsOf, withAncestors } from "../../common/relative-paths.ts";
import type { Work } from "../../ledger/events/task.ts";
import { type FileChange, MODES } from "../git/objects.ts";
import { literalPattern } from "../git/untracked.ts";
import { newLogFile } from "../log-files.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult, Sandbox } from "../process/process.ts";
import { shellArgv } from "../process/shell.ts";
import { findTracer, runTraced } from "../process/trace.ts";
import { resolvePath } from "../sandbox/mount-rules.ts";
import { readGitConfig } from "./git-folder.ts";
import { InstalledFiles } from "./installed-files.ts";
import { FILE_CALLS, findSetupChange, readSetupInputs, type SetupInputs } from "./setup-inputs.ts";
import { cacheMatcher, type SetupRun, type WorkspaceSpec } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

/** What `setup` left in a worktree. */
export interface Installation {
  /** A digest of what decides it besides the tree: the command, the copied files and the variables. */
  recipe: string;
  commit: string;
  /** Absent where strace cannot run. */
  inputs?: SetupInputs;
  /** The top-most untracked files and folders that it made, and the submodules' folders. */
  roots: string[];
  /** Ignore patterns for those that the repository does not ignore itself. */
  excludes: string[];
  /** Those of these files that the repository may be meant to hold, such as a new module's generated types. */
  additions?: FileChange[];
  /** What it did to tracked files. A gate sees that, as it would in CI. */
  edits?: Work;
  /** The folders from which those edits removed a file, and that it left in place. git would remove them if empty. */
  emptied?: string[];
  gitConfig?: string;
  /** It made a virtual environment in the worktree's folder for those. */
  hasEnvironments?: boolean;
}

export interface SetupContext {
  logs: string;
  sandbox: Sandbox;
  onSetup(run: SetupRun): void;
  signal: AbortSignal;
}

export class SetupFailure extends Error {
  readonly result: ProcessResult;
  readonly log: string;
  /** Whether the change touches anything that `setup` had looked at. If not, the machine or the base is the cause. */
  readonly isCausedByChange: boolean;

  constructor(result: ProcessResult, log: string, isCausedByChange: boolean) {
    const lastLine = result.tail.trim().split("\n").at(-1);
    super(`setup ${describeExit(result.exit)}${lastLine ? `: ${lastLine}` : ""} (log: ${log})`);
    this.result = result;
    this.log = log;
    this.isCausedByChange = isCausedByChange;
  }
}

/** A folder that `setup` fills with more entries than this holds dependencies, and a builder's files there do not land. */
const DATA_FOLDER_ENTRIES_MAX = 100;
/** A larger file is a download or a binary, and not generated source. */
const GENERATED_BYTES_MAX = 2 ** 20;

/** Runs `setup`, if there is one, in a worktree that `reset` makes like a fresh clone. */
export async function install(
  worktree: Worktree,
  spec: WorkspaceSpec,
  context: SetupContext,
  reset: () => Promise<void>,
): Promise<Omit<Installation, "recipe">> {
  const { commit, recipe } = spec;
  const { clone } = worktree;
  await reset();
  const submodules = await worktree.listSubmodules(commit);
  if (!recipe.setup) {
    await new InstalledFiles(worktree, submodules, () => false).record();
    return { commit, roots: submodules, excludes: [] };
  }
  const traceFile = `${worktree.folder}.trace`;
  let run = await runSetup(worktree, spec, context, traceFile);
  const isCache = cacheMatcher(recipe.keep);
  const isCopied = (path: string) => recipe.copy.some((copied) => posix.join(copied, ".") === path);
  const listOutputs = async () => (await worktree.listChanges()).untracked.filter((path) => !isCopied(path));
  let outputs = await listOutputs();
  let inputs = await readSetupInputs(traceFile, worktree.folder, outputs);
  if (!run.passed && run.result.exit.kind === "exited" && findTracer()) {
    const traced = inputs;
    // A few programs, such as sudo and LeakSanitizer, fail only because they are traced.
    await reset();
    run = await runSetup(worktree, spec, context);
    outputs = await listOutputs();
    inputs = run.passed ? undefined : traced;
  }
  if (!run.passed) {
    const change = await findSetupChange(clone.objects, inputs, commit, spec.base);
    throw new SetupFailure(run.result, run.log, change !== undefined);
  }

  const roots = [...outputs.filter((path) => !isCache(path)), ...submodules];
  const files = await new InstalledFiles(worktree, roots, isCache).record();
  const edits = await clone.createWork(commit, await worktree.snapshotTracked());
  const unignored = itemize(await worktree.listUnignored(), files);
  const excludes = unignored.map(literalPattern);
  const additions = await storeFiles(worktree, unignored);
  const gitConfig = readGitConfig(worktree.folder);
  const hasEnvironments = readdirSync(worktree.environments).length > 0;
  const installation = { commit, inputs, roots, excludes, additions, gitConfig, hasEnvironments };
  if (edits.commit === commit) return installation;
  const removed = (await clone.objects.changes(commit, edits.commit)).filter(({ after }) => !after);
  const folders = new Set(removed.flatMap(({ path }) => ancestorsOf(path)));
  const emptied = [...folders].filter((path) => resolvePath(join(worktree.folder, path)).found === "folder");
  return { ...installation, edits, emptied };
}

async function runSetup(
  worktree: Worktree,
  { commit, recipe }: WorkspaceSpec,
  { logs, sandbox, signal, onSetup }: SetupContext,
  traceFile?: string,
): Promise<{ result: ProcessResult; log: string; passed: boolean }> {
  const log = newLogFile(logs, "gates", `setup-${worktree.name}`);
  const spec = {
    argv: shellArgv(recipe.setup ?? ""),
    cwd: worktree.folder,
    env: { CI: "true" },
    logFile: log,
    limits: recipe.setupLimits,
    progress: { folder: worktree.folder, cpu: true },
    signal,
  };
  const result = await (traceFile ? runTraced(sandbox, spec, FILE_CALLS, traceFile) : sandbox.run(spec));
  const passed = succeeded(result.exit);
  onSetup({ tree: worktree.name, passed, commit, durationMs: result.durationMs, log });
  return { result, log, passed };
}

/** In a small folder only `setup`'s own files are excluded, so that a builder can add others beside them. */
function itemize(unignored: string[], installed: string[]): string[] {
  const folders = new Set(installed.map((path) => posix.dirname(path)));
  const contents = new Map(unignored.map((root) => [root, [] as string[]]));
  for (const path of installed) for (const root of withAncestors(path)) contents.get(root)?.push(path);
  return [...contents].flatMap(([root, paths]) => {
    const holdsDependencies = paths.length > DATA_FOLDER_ENTRIES_MAX || posix.basename(root) === "node_modules";
    return holdsDependencies ? [root] : paths.filter((path) => !folders.has(path));
  });
}

/** Puts the contents of the plain files among these paths in the clone. */
async function storeFiles({ folder, clone }: Worktree, paths: string[]): Promise<FileChange[]> {
  const stored: FileChange[] = [];
  for (const path of paths) {
    const file = join(folder, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > GENERATED_BYTES_MAX) continue;
    const oid = await clone.objects.write("blob", readFileSync(file));
    stored.push({ path, after: { mode: stats.mode & 0o100 ? MODES.program : MODES.file, oid } });
  }
  return stored;
}

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { quote } from "shell-quote";
import { digest } from "../../../common/digest.ts";
import type { Config } from "../../../config/config.ts";
import type { Paths } from "../../../config/paths.ts";
import type { Executor } from "../../../lanes/executor/executor.ts";
import type { Clone } from "../../../lanes/git/clone.ts";
import type { Sides } from "../../../lanes/git/merge-file.ts";
import { replaceFileInTree } from "../../../lanes/git/tree-edits.ts";
import { newLogFile } from "../../../lanes/log-files.ts";
import { describeExit, succeeded } from "../../../lanes/process/exit-status.ts";
import { recipeOf } from "../../../lanes/workspace/workspace.ts";
import type { Ledger } from "../../../ledger/ledger.ts";
import { listLockedPackages } from "../../lockfiles/packages.ts";
import { packageManagerOf } from "./package-managers.ts";

const LIMIT_MS = 300_000;
const RESULTS_REMEMBERED = 200;
const FILES_REMEMBERED = 8;

export interface LockfileParts {
  ledger: Ledger;
  clone: Clone;
  executor: Executor;
  paths: Pick<Paths, "logs">;
  /** A function, because a reload replaces the config. */
  config: () => Config;
}

export interface LockfileConflict {
  path: string;
  blobs: Sides<string | undefined>;
  commits: Sides<string>;
  /** The merge so far, with the manifests resolved. */
  tree: string;
}

/** The new lockfile, or why there is none. */
export type Regenerated = { blob: string; reason?: undefined } | { blob?: undefined; reason: string };

export const isLockfile = (path: string): boolean => packageManagerOf(path) !== undefined;

/** Has a lockfile that conflicts made again by its own package manager, in the sandbox. */
export class Lockfiles {
  readonly #parts: LockfileParts;
  /** A change is merged for its check, for its proof and each time it is stacked. */
  readonly #results = new Map<string, Regenerated>();
  /** By blob. A large lockfile takes seconds to read, and each result is a side of the next merge. */
  readonly #packages = new Map<string, Set<string>>();

  constructor(parts: LockfileParts) {
    this.#parts = parts;
  }

  /** The result is used only if it locks exactly the packages that the two sides chose. */
  async regenerate(conflict: LockfileConflict, signal: AbortSignal): Promise<Regenerated> {
    const { path, blobs, commits, tree } = conflict;
    const changes = await this.#parts.clone.objects.changes(commits.base, tree);
    const manifests = changes.filter((file) => packageManagerOf(path)?.manifests.includes(posix.basename(file.path)));
    const key = digest(path, blobs, manifests);
    const made = this.#results.get(key) ?? (await this.#tryEachStart(conflict, signal));
    if (this.#results.size >= RESULTS_REMEMBERED) this.#results.clear();
    this.#results.set(key, made);
    return made;
  }

  /** A package manager keeps the versions of the file that it starts from, and picks the newest for the rest. */
  async #tryEachStart(conflict: LockfileConflict, signal: AbortSignal): Promise<Regenerated> {
    const { path, blobs, tree } = conflict;
    const { objects } = this.#parts.clone;
    const manager = packageManagerOf(path);
    const [base, ours, theirs] = await Promise.all(
      [blobs.base, blobs.ours, blobs.theirs].map((blob) => this.#packagesIn(path, blob)),
    );
    let made: Regenerated = { reason: "one of its versions cannot be read" };
    if (!manager || !base || !ours || !theirs) return made;
    const isWanted = (one: string) => !base.has(one) || (ours.has(one) && theirs.has(one));
    const wanted = new Set([...ours, ...theirs].filter(isWanted));
    const text = String(await objects.read(`${conflict.commits.ours}:${path}`));
    const marked = manager.readsConflicts?.(text) ? (await objects.info(`${tree}:${path}`))?.oid : undefined;
    for (const start of [marked, blobs.ours, blobs.theirs]) {
      if (start && !made.blob)
        made = await this.#run(conflict, { start, command: manager.command(text), wanted }, signal);
    }
    return made;
  }

  async #packagesIn(path: string, blob: string | undefined): Promise<Set<string> | undefined> {
    if (!blob) return new Set();
    const known = this.#packages.get(blob);
    const packages = known ?? (await listLockedPackages(path, String(await this.#parts.clone.objects.read(blob))));
    if (!known && this.#packages.size >= FILES_REMEMBERED) this.#packages.clear();
    if (packages) this.#packages.set(blob, packages);
    return packages;
  }

  async #run(
    { path, tree, commits }: LockfileConflict,
    { start, command, wanted }: { start: string; command: string; wanted: Set<string> },
    signal: AbortSignal,
  ): Promise<Regenerated> {
    const { ledger, clone, executor, paths, config } = this.#parts;
    const { commit } = await clone.createWork(commits.ours, await replaceFileInTree(clone.objects, tree, path, start));
    // `setup` would refuse a lockfile that is out of date.
    const recipe = { ...recipeOf(config(), ledger.factory), setup: undefined, keep: [], services: [] };
    const log = newLogFile(paths.logs, "gates", "lockfile");
    const { exit, durationMs, rewrites } = await executor.runTool(
      {
        command: `cd ${quote([`./${posix.dirname(path)}`])} && ${command}`,
        workspace: { commit, base: commits.ours, recipe },
        logFile: log,
        limits: { totalMs: LIMIT_MS },
      },
      signal,
    );
    signal.throwIfAborted();
    const blob = rewrites.find((file) => file.path === path)?.after?.oid ?? start;
    const isUsable = succeeded(exit) && isDeepStrictEqual(await this.#packagesIn(path, blob), wanted);
    const problem = succeeded(exit)
      ? "its package manager locked other packages than the two changes did"
      : `its package manager ${describeExit(exit)}`;
    ledger.append({
      kind: "lockfile.regenerated",
      path,
      command,
      reason: isUsable ? undefined : problem,
      durationMs,
      log,
    });
    return isUsable ? { blob } : { reason: problem };
  }
}

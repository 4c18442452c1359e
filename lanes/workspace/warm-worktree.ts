import { mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../common/digest.ts";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { literalPattern } from "../git/untracked.ts";
import { isFile } from "../process/programs.ts";
import { copyInto } from "./copied-files.ts";
import { removeAll, unlockFolders } from "./find.ts";
import { wasBaseRead } from "./git-folder.ts";
import { InstalledFiles } from "./installed-files.ts";
import { type InstallContext, obtainInstallation } from "./obtain-installation.ts";
import { type Installation, SetupFailure } from "./setup.ts";
import { findChangedProgram, findSetupChange } from "./setup-inputs.ts";
import { cacheMatcher, type Rewrite, type WorkspaceSpec } from "./workspace.ts";
import type { Snapshot, Worktree } from "./worktree.ts";

/** What is known of a worktree across restarts. */
interface Stamp {
  generation?: string;
  keep?: string[];
  copy?: string[];
  installation?: Installation;
}

export interface PrepareContext extends Omit<InstallContext, "digested" | "reset"> {
  checkout: string;
  copiedFingerprint: string;
  /** For a builder or a job: HEAD is the base, the change is uncommitted, and `setup`'s edits are not part of it. */
  isForTask: boolean;
}

/**
 * A worktree that is reused, and that each run finds as a fresh clone would be after `setup`. All that survives from
 * one run to the next is what `setup` made, while it is untouched and its inputs are the same, and the caches under `keep`.
 */
export class WarmWorktree {
  readonly worktree: Worktree;
  #stamp: Stamp;
  #commit = "";
  /** What the latest run started from: that commit, or its tree with the edits of `setup`. */
  #startedFrom = "";
  /** Absent while it is unknown what the latest run left. `tree` is set if the tracked files are exactly that tree. */
  #left?: { needsCleaning: boolean; tree?: string };
  #isInstallationChecked = false;

  constructor(worktree: Worktree) {
    this.worktree = worktree;
    // A kill or a full disk can leave the file empty.
    this.#stamp = JSON.parse(readTextOrEmpty(`${worktree.folder}.json`) || "{}");
    this.worktree.setExcludes(this.#excludes());
  }

  get stamp(): Readonly<Stamp> {
    return this.#stamp;
  }

  /** Resolves with whether anything of an earlier run was reused. It throws a `SetupFailure` with the tree checked out. */
  async prepare(spec: WorkspaceSpec, context: PrepareContext): Promise<boolean> {
    const isWarm = this.worktree.exists && this.#stamp.generation === spec.recipe.generation;
    try {
      if (!isWarm) await this.#wipe(spec);
      return (await this.#prepare(spec, context)) || (isWarm && spec.recipe.keep.length > 0);
    } catch (error) {
      if (!isWarm || error instanceof SetupFailure || context.signal.aborted) throw error;
      log.warn(
        { worktree: this.worktree.name, reason: messageOf(error) },
        "a worktree could not be reset, and is made anew",
      );
      await this.#wipe(spec);
      return this.#prepare(spec, context);
    } finally {
      this.#left = undefined;
      this.#isInstallationChecked = false;
      writeFileSync(this.worktree.markerFile, "");
    }
  }

  /** Whether `setup` has run here on files that are, as far as it read them, those of this commit. */
  async isSetUpFor(commit: string): Promise<boolean> {
    const { installation } = this.#stamp;
    const { objects } = this.worktree.clone;
    return (
      installation !== undefined && !(await findSetupChange(objects, installation.inputs, installation.commit, commit))
    );
  }

  /** Everything that git would track, as it is now. */
  async snapshot(base: string): Promise<Snapshot> {
    this.#left = undefined;
    const snapshot = await this.worktree.snapshot(base);
    const needsCleaning = snapshot.hasNestedRepository || snapshot.untracked.some((path) => !this.#isKept(path));
    this.#left = { needsCleaning, tree: snapshot.tooLarge.length === 0 ? snapshot.tree : undefined };
    return snapshot;
  }

  /** After a gate: what it and `setup` did to the files that git would track, and whether it looked at `origin/<branch>`. */
  async inspect(branch: string): Promise<{ rewrites: Rewrite[]; readBase: boolean }> {
    const { worktree } = this;
    const readBase = wasBaseRead(join(worktree.folder, ".git"), branch);
    const mayHideFiles = Boolean(this.#stamp.installation?.excludes.length || this.#stamp.keep?.length);
    // Restoring would remove a new file beside one that `setup` made, before the snapshot has seen it.
    const restored = mayHideFiles ? undefined : this.#checkInstallation();
    const [{ isModified, untracked }] = await Promise.all([worktree.listChanges(), restored]);
    if (!isModified && !mayHideFiles && untracked.every((path) => this.#isKept(path))) {
      this.#left = { needsCleaning: false };
      return { rewrites: await this.#listRewrites(this.#startedFrom), readBase };
    }
    const { tree } = await this.snapshot(this.#startedFrom);
    await this.#checkInstallation();
    // The quick checkout would miss a file whose permissions alone have changed.
    if (this.#left) this.#left.tree = undefined;
    return { rewrites: await this.#listRewrites(tree), readBase };
  }

  async #listRewrites(tree: string): Promise<Rewrite[]> {
    const { objects } = this.worktree.clone;
    const changesFrom = (start: string) => (start === tree ? [] : objects.changes(start, tree));
    const byGate = await changesFrom(this.#startedFrom);
    const paths = new Set(byGate.map(({ path }) => path));
    const all = this.#commit === this.#startedFrom ? byGate : await changesFrom(this.#commit);
    const additions = this.#stamp.installation?.additions ?? [];
    return [...all, ...additions].map((change) => ({ ...change, isBySetup: !paths.has(change.path) }));
  }

  async #prepare(spec: WorkspaceSpec, context: PrepareContext): Promise<boolean> {
    const { worktree } = this;
    const { commit, recipe } = spec;
    const digested = digest(
      recipe.setup,
      recipe.copy,
      recipe.keep,
      recipe.setup && [context.copiedFingerprint, recipe.environment],
    );
    await this.#checkInstallation();
    const outdated = await this.#findOutdated(digested, spec);
    const installation = this.#stamp.installation;
    if (installation && !outdated) {
      await this.#checkOut(spec, context);
      const { edits, emptied = [] } = installation;
      if (edits && !context.isForTask) {
        this.#startedFrom = (await worktree.clone.replay(edits, commit)).tree;
        await worktree.checkOut(this.#startedFrom, commit);
        for (const path of emptied) mkdirSync(join(worktree.folder, path), { recursive: true });
      }
      return recipe.setup !== undefined;
    }

    if (recipe.setup) log.info({ worktree: worktree.name, commit, reason: outdated }, "setup has to run");
    this.#updateStamp({ installation: undefined, keep: recipe.keep, copy: recipe.copy });
    // git's own cleaning leaves a submodule's folder alone.
    for (const root of installation?.roots ?? []) await removeAll(join(worktree.folder, root));
    const reset = async () => {
      this.#left = undefined;
      await this.#checkOut(spec, context);
    };
    const obtained = await obtainInstallation(worktree, spec, { ...context, digested, reset }).catch(async (error) => {
      if (error instanceof SetupFailure && context.isForTask) await reset();
      throw error;
    });
    const installed = obtained.installation;
    this.#updateStamp({ installation: installed });
    // A builder does not get the edits, and its `git status` does not show what was installed.
    if (context.isForTask && (installed.edits || installed.excludes.length > 0)) await reset();
    else if (installed.edits) this.#startedFrom = installed.edits.commit;
    return obtained.copiedFrom !== undefined;
  }

  /** Leaves the commit's files, the installation, the caches and the copied files, and a `.git` to match. */
  async #checkOut({ commit, base, recipe }: WorkspaceSpec, { checkout, isForTask }: PrepareContext): Promise<void> {
    const { worktree } = this;
    const head = isForTask ? base : commit;
    const { needsCleaning = true, tree } = this.#left ?? {};
    const isEmpty = !worktree.exists;
    const { roots = [], gitConfig, hasEnvironments } = this.#stamp.installation ?? {};
    mkdirSync(worktree.environments, { recursive: true });
    for (const name of hasEnvironments ? [] : readdirSync(worktree.environments))
      await removeAll(join(worktree.environments, name));
    if (!isEmpty && (needsCleaning || !isForTask))
      await unlockFolders(worktree.folder, [".git", ...recipe.keep, ...roots]);
    await worktree.checkOut(head, tree);
    if (needsCleaning && !isEmpty) await worktree.clean([...recipe.keep, ...roots.map(literalPattern)]);
    // As in a fresh clone, a gate's `git status` shows all that `setup` made and the repository does not ignore.
    const excludes = isForTask ? [...worktree.clone.excludes, ...this.#excludes()] : this.#configuredExcludes();
    worktree.resetGitFolder({ head, base, branch: recipe.branch, excludes, config: gitConfig });
    if (head !== commit) await worktree.checkOut(commit, head);
    await copyInto(worktree, commit, checkout, recipe.copy);
    this.#commit = commit;
    this.#startedFrom = commit;
  }

  /** Why what is installed cannot be used for this commit, if it cannot. */
  async #findOutdated(digested: string, { commit, recipe }: WorkspaceSpec): Promise<string | undefined> {
    const { installation } = this.#stamp;
    const { objects } = this.worktree.clone;
    if (!installation) return "nothing is installed";
    if (installation.recipe !== digested) return "the command, a copied file or a variable changed";
    const program = findChangedProgram(installation.inputs);
    if (program) return `${program} changed`;
    if (recipe.setup) return findSetupChange(objects, installation.inputs, installation.commit, commit);
    // With no `setup`, all there is to know is where the submodules are.
    const [before, now] = await Promise.all(
      [installation.commit, commit].map((at) => objects.info(`${at}:.gitmodules`)),
    );
    return before?.oid === now?.oid ? undefined : "the submodules changed";
  }

  /** Undoes what the latest run did to the installed files, or marks the installation as outdated. */
  async #checkInstallation(): Promise<void> {
    const { installation, keep = [] } = this.#stamp;
    if (this.#isInstallationChecked || !installation?.roots.length) return;
    const files = new InstalledFiles(this.worktree, installation.roots, cacheMatcher(keep));
    const { removed, damage } = await files.restore().catch((error) => ({ removed: 0, damage: messageOf(error) }));
    this.#isInstallationChecked = true;
    // Some of what was removed may be in the latest snapshot.
    if (removed > 0 && this.#left) this.#left.tree = undefined;
    if (!damage) return;
    log.info({ worktree: this.worktree.name, damage }, "a run altered what setup made");
    this.#updateStamp({ installation: { ...installation, recipe: "damaged" } });
  }

  /** Whether an untracked entry may stay for the next run. */
  #isKept(path: string): boolean {
    const { installation, keep = [], copy = [] } = this.#stamp;
    // A copied file is written again before each run.
    const isCopiedFile = copy.includes(path) && isFile(join(this.worktree.folder, path));
    return isCopiedFile || installation?.roots.includes(path) === true || cacheMatcher(keep)(path);
  }

  async #wipe({ recipe }: WorkspaceSpec): Promise<void> {
    this.#updateStamp({ generation: undefined, installation: undefined });
    await this.worktree.wipe();
    this.#updateStamp({ generation: recipe.generation });
  }

  #updateStamp(change: Stamp): void {
    const stamp = { ...this.#stamp, ...change };
    const { folder } = this.worktree;
    writeFileSync(`${folder}.next`, JSON.stringify(stamp));
    renameSync(`${folder}.next`, `${folder}.json`);
    this.#stamp = stamp;
    this.worktree.setExcludes(this.#excludes());
  }

  #excludes(): string[] {
    return [...this.#configuredExcludes(), ...(this.#stamp.installation?.excludes ?? [])];
  }

  /** `keep` and `copy` name paths from the top folder, so `keep: [target]` does not hide `src/target`. */
  #configuredExcludes(): string[] {
    const { keep = [], copy = [] } = this.#stamp;
    const caches = keep.map((path) => (path.includes("*") ? path : literalPattern(path)));
    return [...caches, ...copy.map(literalPattern)];
  }
}

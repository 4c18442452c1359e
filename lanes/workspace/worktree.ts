import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { log } from "../../common/log.ts";
import type { Clone } from "../git/clone.ts";
import { GitFailure, type GitOptions } from "../git/git.ts";
import { MODES } from "../git/objects.ts";
import { removeAll } from "./find.ts";
import { type GitFolderSpec, writeGitFolder } from "./git-folder.ts";

export interface Snapshot {
  tree: string;
  /** The top-most files and folders that are not in the tree: ignored ones, and empty folders. */
  untracked: string[];
  /** A nested repository is in the tree as a submodule, and a checkout leaves its files behind. */
  hasNestedRepository: boolean;
  /** New contents that are too large to keep, which are not in the tree. */
  tooLarge: { path: string; bytes: number }[];
}

/** GitHub warns from this size on. The contract's own limit is lower; this one keeps the clone from growing. */
const KEPT_BYTES_MAX = 50 * 2 ** 20;

/** Below the threshold each file becomes a loose object, which can be removed again. */
const ADD_ALL = "git -c core.bigFileThreshold=1024g add --all";

const withoutSlash = (path: string): string => path.replace(/\/$/, "");

/** A working tree of the private clone. The daemon drives it through an index that it keeps outside the tree. */
export class Worktree {
  readonly name: string;
  readonly folder: string;
  readonly clone: Clone;
  readonly #index: string;
  #excludes: string[] = [];
  /** The commit or tree whose attributes the files were written under. */
  #written?: string;

  constructor(clone: Clone, trees: string, name: string) {
    this.name = name;
    this.folder = join(trees, name);
    this.clone = clone;
    this.#index = `${this.folder}.index`;
  }

  get exists(): boolean {
    return existsSync(this.#index) && existsSync(this.folder);
  }

  /** Whatever is newer than this file was written by the latest run. */
  get markerFile(): string {
    return `${this.folder}.marker`;
  }

  /** For the tools that keep a project's environment outside it, under a name made from its path. */
  get environments(): string {
    return `${this.folder}.envs`;
  }

  /** Ignore patterns for this worktree alone. */
  setExcludes(patterns: string[]): void {
    if (String(patterns) === String(this.#excludes)) return;
    writeFileSync(`${this.folder}.exclude`, [this.clone.globalExcludes, ...patterns].join("\n"));
    this.#excludes = patterns;
  }

  /**
   * Makes the tracked files those of a commit or tree. Given the commit that it `holds` now, git need not look at
   * every file, which halves the time.
   */
  async checkOut(treeish: string, holds?: string): Promise<void> {
    const written = this.#written ?? (existsSync(this.#index) && (await this.#text(["write-tree"])));
    this.#written = undefined;
    // git does not write a file again when only its attributes have changed. With no index, it writes them all.
    const isRewritten = written && (await this.#changesFile(".gitattributes", written, treeish));
    if (isRewritten) await this.#git(["read-tree", "--reset", "-u", await this.clone.objects.writeTree(new Map())]);
    const merge = (from: string) => this.#git(["read-tree", "-m", "-u", from, treeish]).then(Boolean, () => false);
    if (isRewritten || !holds || !(await merge(holds))) await this.#git(["read-tree", "--reset", "-u", treeish]);
    this.#written = treeish;
  }

  /** Removes every untracked file but those that match `spare`. git never follows a link to do so. */
  async clean(spare: string[]): Promise<void> {
    await this.#git(["clean", "-ffdqx", ...spare.map((pattern) => `--exclude=${pattern}`)]);
  }

  /** Whether any tracked file was changed, and the top-most untracked entries, ignored or not. */
  async listChanges(): Promise<{ isModified: boolean; untracked: string[] }> {
    const entries = await this.#list(["-t", "--modified", "--others", "--directory"]);
    const untracked = entries.filter((entry) => entry.startsWith("? ")).map((entry) => entry.slice(2));
    return { isModified: untracked.length < entries.length, untracked };
  }

  listUnignored(): Promise<string[]> {
    return this.#list(["--others", "--directory", "--exclude-standard", "--no-empty-directory"]);
  }

  async listSubmodules(commit: string): Promise<string[]> {
    if (!(await this.clone.objects.info(`${commit}:.gitmodules`))) return [];
    const entries = (await this.#list(["--stage"])).filter((entry) => entry.startsWith(MODES.submodule));
    return entries.map((entry) => entry.slice(entry.indexOf("\t") + 1));
  }

  /** For each ignored path, the rule that ignores it. */
  async explainIgnored(paths: string[]): Promise<Map<string, { source: string; line: string; pattern: string }>> {
    const input = paths.map((path) => `./${path}\0`).join("");
    const args = ["check-ignore", "-z", "--verbose", "--no-index", "--stdin"];
    const fields = await this.clone.git.fields(this.#withExcludes(args), {
      ...this.#options(),
      input,
      okExitCodes: [1],
    });
    const rules = new Map();
    for (let at = 0; at + 3 < fields.length; at += 4)
      rules.set(fields[at + 3]?.slice(2), { source: fields[at], line: fields[at + 1], pattern: fields[at + 2] });
    return rules;
  }

  /** The tracked files as they are now, as a tree. */
  async snapshotTracked(): Promise<string> {
    await this.#git(["add", "--update"]);
    return this.#text(["write-tree"]);
  }

  /** Everything in the folder that git does not ignore, as a tree. `base` is what it started from. */
  async snapshot(base: string): Promise<Snapshot> {
    const startedAt = Date.now();
    let snapshot = await this.#readIndex(ADD_ALL).catch(async () => {
      // Either the index is broken, or a nested repository has no commit. Its files are then ordinary work.
      rmSync(this.#index, { force: true });
      await this.#git(["read-tree", base]);
      const entries = await this.clone.git.fields(
        this.#withExcludes(["ls-files", "-z", "--others", "--exclude-standard"]),
        this.#options(),
      );
      for (const path of entries) if (path.endsWith("/")) await removeAll(join(this.folder, path, ".git"));
      return this.#readIndex(ADD_ALL);
    });
    const { tree, stderr } = snapshot;
    const changes = await this.clone.objects.changes(base, tree);
    const tooLarge = changes.flatMap((change) => {
      const bytes = change.after ? this.#dropIfTooLarge(change.path, change.after.oid, startedAt) : 0;
      return bytes ? { ...change, bytes } : [];
    });
    // An earlier snapshot may have taken in a file that has been ignored since.
    const editsIgnores = changes.some(({ path }) => posix.basename(path) === ".gitignore");
    const ignored = new Set(editsIgnores ? await this.#list(["--cached", "--ignored", "--exclude-standard"]) : []);
    const undone = [...tooLarge, ...changes.filter(({ path, before }) => !before && ignored.has(path))];
    if (undone.length > 0) {
      const input = undone.map(({ path, before }) => `${before?.mode ?? 0} ${before?.oid ?? tree}\t${path}\0`).join("");
      await this.clone.git.run(["update-index", "-z", "--index-info"], { ...this.#options(), input });
      snapshot = await this.#readIndex();
    }
    if (changes.some(({ path }) => posix.basename(path) === ".gitattributes")) this.#written = snapshot.tree;
    const hasNestedRepository = stderr.includes("embedded git repository");
    return { tree: snapshot.tree, untracked: snapshot.untracked, tooLarge, hasNestedRepository };
  }

  /** Replaces the worktree's own `.git` with one at `head`, whose files must be checked out. */
  resetGitFolder(spec: Omit<GitFolderSpec, "indexFile">): void {
    writeGitFolder(this.clone, join(this.folder, ".git"), { ...spec, indexFile: this.#index });
  }

  /** Moves the folder out of the pool, whole, and returns where it is now. */
  setAside(): string {
    const keptAs = `${this.folder}.kept-${Date.now()}`;
    renameSync(this.folder, keptAs);
    return keptAs;
  }

  /** Leaves an empty folder. */
  async wipe(): Promise<void> {
    this.#written = undefined;
    rmSync(this.#index, { force: true });
    // What even its owner cannot remove, such as files that a container wrote as root, can still be moved.
    await removeAll(this.folder).catch((error) => {
      log.warn({ err: error, keptAs: this.setAside() }, "a worktree could not be removed, and was moved aside");
    });
    mkdirSync(this.folder, { recursive: true });
  }

  /** The index as a tree, and what is not in it. One alias runs all of the commands, since it is costly for Node to fork. */
  async #readIndex(...before: string[]): Promise<Pick<Snapshot, "tree" | "untracked"> & { stderr: string }> {
    const script = [...before, "git write-tree", "git ls-files -z --others --directory"].join(" && ");
    const { stdout, stderr } = await this.#git(["-c", `alias.snapshot=!${script}`, "snapshot"]);
    const end = stdout.indexOf("\n");
    const untracked = stdout
      .slice(end + 1)
      .split("\0")
      .slice(0, -1)
      .map(withoutSlash);
    return { tree: stdout.slice(0, end), untracked, stderr };
  }

  /** Removes the object of a huge file if this snapshot wrote it, and then returns the file's size. */
  #dropIfTooLarge(path: string, oid: string, since: number): number {
    const bytes = statSync(join(this.folder, path), { throwIfNoEntry: false })?.size ?? 0;
    if (bytes <= KEPT_BYTES_MAX) return 0;
    const object = join(this.clone.git.folder, "objects", oid.slice(0, 2), oid.slice(2));
    // An older object is in use elsewhere, as when the file was only renamed.
    if ((statSync(object, { throwIfNoEntry: false })?.birthtimeMs ?? 0) < since - 10) return 0;
    rmSync(object, { force: true });
    return bytes;
  }

  async #changesFile(name: string, from: string, to: string): Promise<boolean> {
    if (from === to) return false;
    if (!(await this.clone.objects.info(from))) throw new GitFailure(`${from} is no longer in the clone`);
    return (await this.clone.objects.changes(from, to)).some(({ path }) => posix.basename(path) === name);
  }

  /** Folders are listed without a trailing slash. */
  async #list(flags: string[]): Promise<string[]> {
    const paths = await this.clone.git.fields(this.#withExcludes(["ls-files", "-z", ...flags]), this.#options());
    return paths.map(withoutSlash);
  }

  async #text(args: string[]): Promise<string> {
    return (await this.#git(args)).stdout.trimEnd();
  }

  #git(args: string[]): Promise<{ stdout: string; stderr: string }> {
    // Only this object writes the index, one command at a time, so a lock on it was left by a kill.
    rmSync(`${this.#index}.lock`, { force: true });
    return this.clone.git.run(this.#withExcludes(args), this.#options());
  }

  #withExcludes(args: string[]): string[] {
    return this.#excludes.length > 0 ? ["-c", `core.excludesFile=${this.folder}.exclude`, ...args] : args;
  }

  #options(): GitOptions {
    return { cwd: this.folder, env: { GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: this.#index } };
  }
}

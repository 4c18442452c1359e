import { constants, copyFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { settingOf } from "../git/checkout.ts";
import type { Clone } from "../git/clone.ts";
import { GitFailure, type GitOptions } from "../git/git.ts";

/** The run of a task that a worktree is leased to. It is stored in `<worktree>.loan`. */
export interface Lease {
  task: string;
  run: number;
  base: string;
}

/** What is known of a worktree across restarts. */
export interface Stamp {
  setup?: { recipe: string; commit: string; made: string[]; unignored: string[] };
  /** Whether it may hold files that neither git tracks nor ignores. */
  untidy?: boolean;
}

/**
 * A warm working tree of the private clone. The daemon keeps its index outside it, and gives whoever runs there a
 * throwaway `.git` that borrows the clone's objects: they can use all of git, and no hook or setting of theirs runs in the daemon.
 */
export class Worktree {
  readonly name: string;
  readonly folder: string;
  readonly clone: Clone;
  readonly #index: string;
  #stamp: Stamp;
  #lease?: Lease;

  constructor(clone: Clone, trees: string, name: string) {
    this.name = name;
    this.folder = join(trees, name);
    this.clone = clone;
    this.#index = `${this.folder}.index`;
    this.#stamp = readJson(`${this.folder}.json`) ?? {};
    this.#lease = readJson(`${this.folder}.loan`);
    clone.ignore(this.#stamp.setup?.unignored ?? []);
  }

  get stamp(): Stamp {
    return this.#stamp;
  }

  /** Whose work it holds. It is not reset until that work is under a ref. */
  get lease(): Lease | undefined {
    return this.#lease;
  }

  set lease(lease: Lease | undefined) {
    rmSync(`${this.folder}.loan`, { force: true });
    this.#lease = undefined;
    if (lease) writeFileSync(`${this.folder}.loan`, JSON.stringify(lease));
    this.#lease = lease;
  }

  updateStamp(change: Stamp): void {
    const stamp = { ...this.#stamp, ...change };
    writeFileSync(`${this.folder}.next`, JSON.stringify(stamp));
    renameSync(`${this.folder}.next`, `${this.folder}.json`);
    this.#stamp = stamp;
  }

  /**
   * Makes the tracked files those of a commit or tree. A broken worktree is made anew.
   * Given the commit that it `holds` now, git need not look at every file, which halves the time.
   */
  async checkOut(treeish: string, holds?: string): Promise<void> {
    if (!existsSync(this.#index) || !existsSync(this.folder)) await this.#wipe();
    else if (
      holds &&
      (await this.git(["read-tree", "-m", "-u", holds, treeish]).then(
        () => true,
        () => false,
      ))
    )
      return;
    const read = () => this.git(["read-tree", "--reset", "-u", treeish]);
    await read().catch(async (error) => {
      if (!(error instanceof GitFailure)) throw error;
      log.warn({ worktree: this.name, reason: error.message }, "checkout failed, so the worktree is made anew");
      await this.#wipe();
      await read();
    });
  }

  /** Removes untracked files; given patterns to spare, ignored ones too. git never follows a link to do so. */
  async clean(spare?: string[]): Promise<void> {
    await this.git(["clean", "-ffdq", ...(spare ? ["-x", ...spare.map((pattern) => `--exclude=${pattern}`)] : [])]);
  }

  untracked(which: "all" | "unignored"): Promise<string[]> {
    const flags = which === "all" ? [] : ["--exclude-standard", "--no-empty-directory"];
    return this.clone.git.fields(["ls-files", "-z", "--others", "--directory", ...flags], this.#options());
  }

  /** Everything in the folder that git does not ignore, as a tree. */
  async snapshot(base: string): Promise<string> {
    const add = () => this.git(["add", "--all"]);
    const warnings = await add().catch(async () => {
      // Either the index is broken, or a nested repository has no commit; its files are then ordinary work.
      rmSync(this.#index, { force: true });
      await this.git(["read-tree", base]);
      const nested = await this.clone.git.fields(["ls-files", "-z", "--others", "--exclude-standard"], this.#options());
      for (const path of nested) if (path.endsWith("/")) await rm(join(this.folder, path, ".git"), { recursive: true });
      return add();
    });
    // git warns of a nested repository, which a checkout leaves behind.
    if (warnings) this.updateStamp({ untidy: true });
    const write = () => this.clone.git.text(["write-tree"], this.#options());
    const tree = await write();
    if (!(await this.changesIgnores(base, tree))) return tree;
    // An earlier snapshot may have taken in a file that has been ignored since.
    const added = new Set(
      (await this.clone.objects.changes(base, tree)).flatMap(({ path, before }) => (before ? [] : path)),
    );
    const ignored = await this.clone.git.fields(
      ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"],
      this.#options(),
    );
    const input = ignored
      .filter((path) => added.has(path))
      .map((path) => `${path}\0`)
      .join("");
    await this.clone.git.run(["update-index", "-z", "--force-remove", "--stdin"], { ...this.#options(), input });
    return write();
  }

  async changesIgnores(from: string, to: string): Promise<boolean> {
    return (await this.clone.objects.changes(from, to)).some(({ path }) => /(^|\/)\.gitignore$/.test(path));
  }

  /** Replaces the worktree's own `.git` with one at `head`, whose files must be checked out. */
  resetGitFolder(head: string): void {
    const folder = join(this.folder, ".git");
    const { git, identity, checkout, excludeFile } = this.clone;
    rmSync(folder, { recursive: true, force: true });
    for (const part of ["objects/info", "refs", "info"]) mkdirSync(join(folder, part), { recursive: true });
    const format = settingOf(checkout.settings, "extensions.objectformat");
    const settings = [
      format ? `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}` : "",
      `[user]\nname = ${JSON.stringify(identity.name)}\nemail = ${JSON.stringify(identity.email)}`,
      "[commit]\ngpgsign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
    ];
    writeFileSync(join(folder, "config"), settings.join("\n"));
    writeFileSync(join(folder, "HEAD"), `${head}\n`);
    writeFileSync(join(folder, "objects/info/alternates"), `${join(git.folder, "objects")}\n`);
    // Without EXCL the copy begins by emptying the file, which makes ext4 flush it.
    const copy = (from: string, to: string) => copyFileSync(from, join(folder, to), constants.COPYFILE_EXCL);
    copy(excludeFile, "info/exclude");
    copy(this.#index, "index");
    if (existsSync(join(git.folder, "shallow"))) copy(join(git.folder, "shallow"), "shallow");
  }

  /** Moves the folder out of the pool, whole, and returns where it is now. */
  setAside(): string {
    const keptAs = `${this.folder}.kept-${Date.now()}`;
    renameSync(this.folder, keptAs);
    this.lease = undefined;
    return keptAs;
  }

  /** Returns git's warnings. */
  async git(args: string[]): Promise<string> {
    // Only this object uses the index, one command at a time, so a lock on it was left by a kill.
    rmSync(`${this.#index}.lock`, { force: true });
    return (await this.clone.git.run(args, this.#options())).stderr;
  }

  #options(): GitOptions {
    return { cwd: this.folder, env: { GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: this.#index } };
  }

  async #wipe(): Promise<void> {
    rmSync(this.#index, { force: true });
    // A folder with read-only parts cannot be removed, but it can be moved.
    await rm(this.folder, { recursive: true, force: true }).catch(() => this.setAside());
    mkdirSync(this.folder, { recursive: true });
    this.updateStamp({ setup: undefined, untidy: false });
  }
}

/** A kill or a full disk can leave the file empty. */
function readJson<Value>(file: string): Value | undefined {
  const text = readTextOrEmpty(file);
  return text ? JSON.parse(text) : undefined;
}

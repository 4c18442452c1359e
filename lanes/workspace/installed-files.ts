import { lstatSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { find, removeAll, writtenAfter } from "./find.ts";
import type { Worktree } from "./worktree.ts";

/** The untracked files that `setup` made in a worktree, and what later runs have done to them. */
export class InstalledFiles {
  readonly #worktree: Worktree;
  readonly #roots: string[];
  readonly #isCache: (path: string) => boolean;

  /** `isCache` accepts the paths under `keep`, which runs may change. */
  constructor(worktree: Worktree, roots: string[], isCache: (path: string) => boolean) {
    this.#worktree = worktree;
    this.#roots = roots;
    this.#isCache = isCache;
  }

  static listFileOf({ folder }: Worktree): string {
    return `${folder}.installed`;
  }

  /** Lists them on disk, since there may be 100,000, and returns the list. */
  async record(): Promise<string[]> {
    const paths = (await this.#find()).sort();
    writeFileSync(this.#listFile, paths.join("\0"));
    return paths;
  }

  /**
   * Removes what a run has added among them. If it changed or removed any, only `setup` can bring them back,
   * and this says which.
   */
  async restore(): Promise<{ removed: number; damage?: string }> {
    const written = await this.#find(writtenAfter(this.#worktree.markerFile));
    const missingRoot = this.#roots.find((root) => !this.#stat(root));
    if (missingRoot) return { removed: 0, damage: `${missingRoot} was removed` };
    if (written.length === 0) return { removed: 0 };
    const installed = new Set(readFileSync(this.#listFile, "utf8").split("\0"));
    // A folder's change time also moves when an entry is added to it.
    const changed = written.find((path) => installed.has(path) && !this.#isUsableFolder(path));
    if (changed) return { removed: 0, damage: `${changed} was changed` };
    const added = written.filter((path) => !installed.has(path));
    const inAdded = new Set(added);
    for (const path of added) if (!inAdded.has(join(path, ".."))) await removeAll(join(this.#worktree.folder, path));
    const left = await this.#find();
    const isWhole = left.length === installed.size && left.every((path) => installed.has(path));
    return { removed: added.length, damage: isWhole ? undefined : "an installed file was removed or renamed" };
  }

  get #listFile(): string {
    return InstalledFiles.listFileOf(this.#worktree);
  }

  async #find(tests?: string[]): Promise<string[]> {
    return (await find(this.#worktree.folder, this.#roots, tests)).filter((path) => !this.#isCache(path));
  }

  #stat(path: string) {
    return lstatSync(join(this.#worktree.folder, path), { throwIfNoEntry: false });
  }

  #isUsableFolder(path: string): boolean {
    const stats = this.#stat(path);
    return stats?.isDirectory() === true && (stats.mode & 0o700) === 0o700;
  }
}

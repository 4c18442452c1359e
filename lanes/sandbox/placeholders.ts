import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { contains, type MountRules, realPathIfCreated, resolvePath } from "./mount-rules.ts";

/**
 * Only a path that exists can be mounted read-only. To stop a builder from creating, say, a settings file that its CLI
 * does not have yet, an empty placeholder is put there for as long as a step needs it.
 */
export class Placeholders {
  /** Lists the current placeholders, so that the next daemon can remove them if this one is killed. */
  readonly #listFile: string;
  readonly #useCounts = new Map<string, number>();

  constructor(folder: string) {
    this.#listFile = join(folder, "placeholders");
    const [daemonPid, ...leftovers] = readTextOrEmpty(this.#listFile).split("\0");
    if (!daemonPid || existsSync(`/proc/${daemonPid}`)) return;
    for (const path of leftovers) removeIfUnused(path);
    this.#save();
  }

  /**
   * Creates the placeholders that the rules need, and returns a function that releases them. None is created in `cwd`,
   * where it would be committed.
   */
  acquire(rules: MountRules, cwd: string): () => void {
    const held: string[] = [];
    const tree = resolvePath(cwd).path;
    for (const rule of rules.ordered()) {
      if (rule.access !== "readable" || (rule.found !== "nothing" && !this.#useCounts.has(rule.path))) continue;
      const path = realPathIfCreated(rule.path);
      if (rules.above(path)?.access !== "writable" || contains(tree, path) || !existsSync(dirname(path))) continue;
      if (!this.#useCounts.has(path) && !createPlaceholder(path)) continue;
      this.#useCounts.set(path, (this.#useCounts.get(path) ?? 0) + 1);
      rules.add({ path, access: "readable" });
      held.push(path);
    }
    if (held.length === 0) return () => {};
    this.#save();
    return () => this.#release(held);
  }

  #release(held: string[]): void {
    for (const path of held) {
      const useCount = (this.#useCounts.get(path) ?? 1) - 1;
      if (useCount > 0) this.#useCounts.set(path, useCount);
      else if (this.#useCounts.delete(path)) removeIfUnused(path);
    }
    this.#save();
  }

  #save(): void {
    try {
      if (this.#useCounts.size === 0) rmSync(this.#listFile, { force: true });
      else writeFileSync(this.#listFile, [process.pid, ...this.#useCounts.keys()].join("\0"));
    } catch {
      // Without the list, a killed daemon leaves some empty files behind. That is no reason to fail a step.
    }
  }
}

/** The content of an empty settings file, or `undefined` if the name looks like a folder's. */
function emptyContentOf(path: string): string | undefined {
  const extension = extname(path) || (path.endsWith("/.env") ? ".env" : "");
  if (extension === "" || extension === ".d") return undefined;
  return extension.startsWith(".json") ? "{}\n" : "";
}

function createPlaceholder(path: string): boolean {
  const emptyContent = emptyContentOf(path);
  try {
    if (emptyContent === undefined) mkdirSync(path);
    else writeFileSync(path, emptyContent, { flag: "wx" });
    return true;
  } catch (error) {
    // A dangling link is there, or the builder could not create it either.
    if (error instanceof Error && /^(EEXIST|EACCES|EROFS|ENOTDIR)/.test(error.message)) return false;
    throw error;
  }
}

/** Keeps a placeholder that the owner has written to in the meantime. */
function removeIfUnused(path: string): void {
  const emptyContent = emptyContentOf(path);
  try {
    if (emptyContent === undefined) rmdirSync(path);
    else if (readFileSync(path, "utf8") === emptyContent) rmSync(path);
  } catch {
    // It is gone, or no longer empty.
  }
}

import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { contains, futurePath, locate, type Rules } from "./rules.ts";

/**
 * Only what exists can be mounted read-only. So that a builder cannot create, say, the settings file that its CLI
 * does not have yet, an empty one stands there for as long as a step needs it.
 */
export class Placeholders {
  /** Lists them, for the start after a kill. */
  readonly #record: string;
  readonly #users = new Map<string, number>();

  constructor(folder: string) {
    this.#record = join(folder, "placeholders");
    const [owner, ...left] = readTextOrEmpty(this.#record).split("\0");
    if (!owner || existsSync(`/proc/${owner}`)) return;
    for (const path of left) removeIfUnused(path);
    this.#save();
  }

  /** Makes those that the rules need, and returns what removes them. None goes in `cwd`, where it would be committed. */
  hold(rules: Rules, cwd: string): () => void {
    const held: string[] = [];
    const tree = locate(cwd).path;
    for (const rule of rules.ordered()) {
      if (rule.reach !== "readable" || (rule.found !== "nothing" && !this.#users.has(rule.path))) continue;
      const path = futurePath(rule.path);
      if (rules.above(path)?.reach !== "writable" || contains(tree, path) || !existsSync(dirname(path))) continue;
      if (!this.#users.has(path) && !make(path)) continue;
      this.#users.set(path, (this.#users.get(path) ?? 0) + 1);
      rules.add({ path, reach: "readable" });
      held.push(path);
    }
    if (held.length === 0) return () => {};
    this.#save();
    return () => this.#release(held);
  }

  #release(held: string[]): void {
    for (const path of held) {
      const users = (this.#users.get(path) ?? 1) - 1;
      if (users > 0) this.#users.set(path, users);
      else if (this.#users.delete(path)) removeIfUnused(path);
    }
    this.#save();
  }

  #save(): void {
    try {
      if (this.#users.size === 0) rmSync(this.#record, { force: true });
      else writeFileSync(this.#record, [process.pid, ...this.#users.keys()].join("\0"));
    } catch {
      // Without the record, a kill leaves some empty files; that is no reason to fail a step.
    }
  }
}

/** The text of a file that sets nothing, or `undefined` for a name that looks like a folder's. */
function blankOf(path: string): string | undefined {
  const extension = extname(path) || (path.endsWith("/.env") ? ".env" : "");
  if (extension === "" || extension === ".d") return undefined;
  return extension.startsWith(".json") ? "{}\n" : "";
}

function make(path: string): boolean {
  const blank = blankOf(path);
  try {
    if (blank === undefined) mkdirSync(path);
    else writeFileSync(path, blank, { flag: "wx" });
    return true;
  } catch (error) {
    // A dangling link is there, or the builder could not create it either.
    if (error instanceof Error && /^(EEXIST|EACCES|EROFS|ENOTDIR)/.test(error.message)) return false;
    throw error;
  }
}

/** What the owner has put into it meanwhile stays. */
function removeIfUnused(path: string): void {
  const blank = blankOf(path);
  try {
    if (blank === undefined) rmdirSync(path);
    else if (readFileSync(path, "utf8") === blank) rmSync(path);
  } catch {
    // It is gone, or no longer empty.
  }
}

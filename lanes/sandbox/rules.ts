import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";

/**
 * `emptied` and `scratch` folders start empty, and what is written there is thrown away; where a platform cannot do
 * that, the first is hidden and the second writable.
 * A `replaced` file shows the content of `source`.
 */
export type Reach = "writable" | "readable" | "hidden" | "emptied" | "scratch" | "replaced";

export interface Wish {
  path: string;
  reach: Reach;
  source?: string;
  variable?: string;
}

/** What a confined process may do at a real path, and below it as far as no other rule says otherwise. */
export interface Rule extends Wish {
  found: "folder" | "file" | "nothing";
  /** The paths through links by which it was named. */
  aliases: string[];
}

export const contains = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export const conceals = (rule: Rule | undefined): boolean =>
  rule?.reach === "hidden" || rule?.reach === "emptied" || rule?.reach === "scratch";

/** More specific paths win; for the same path, the rule added last. */
export class Rules {
  readonly #byPath = new Map<string, Rule>();

  add(wish: Wish): void {
    const { path, found } = locate(wish.path);
    const aliases = [...(this.#byPath.get(path)?.aliases ?? []), ...(path === wish.path ? [] : [wish.path])];
    this.#byPath.set(path, { ...wish, path, found, aliases });
  }

  addAll(reach: Reach, paths: string[] = []): void {
    for (const path of paths) this.add({ path, reach });
  }

  /** The rule that decides about a path; without one, it is read-only. */
  at(path: string): Rule | undefined {
    const rule = this.#byPath.get(path);
    return rule && rule.found !== "nothing" ? rule : this.above(path);
  }

  above(path: string): Rule | undefined {
    return dirname(path) === path ? undefined : this.at(dirname(path));
  }

  /** Each rule comes after those that it overrides. */
  ordered(): Rule[] {
    return [...this.#byPath.values()].sort((one, other) => one.path.length - other.path.length);
  }
}

export function locate(path: string): Pick<Rule, "path" | "found"> {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats) return { path: realpathSync.native(path), found: stats.isDirectory() ? "folder" : "file" };
  } catch {
    // What the daemon cannot reach, its children cannot either.
  }
  return { path, found: "nothing" };
}

/** The real path that something would have if it were made. */
export function futurePath(path: string): string {
  const located = locate(path);
  if (located.found !== "nothing" || dirname(path) === path) return located.path;
  return join(futurePath(dirname(path)), basename(path));
}

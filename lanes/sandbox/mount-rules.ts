import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";

/**
 * `emptied` and `scratch` folders start empty, and writes to them are discarded. On a platform that cannot do that,
 * `emptied` is hidden and `scratch` is writable. A `replaced` file shows the content of `source`.
 */
export type AccessMode = "writable" | "readable" | "hidden" | "emptied" | "scratch" | "replaced";

export interface MountRule {
  path: string;
  access: AccessMode;
  source?: string;
  variable?: string;
}

/** A rule whose path has its links resolved. It also covers everything below that has no rule of its own. */
export interface ResolvedRule extends MountRule {
  found: "folder" | "file" | "nothing";
  /** The paths, containing symbolic links, by which the rule was added. */
  aliases: string[];
}

export const contains = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export const isConcealed = (rule: ResolvedRule | undefined): boolean =>
  rule?.access === "hidden" || rule?.access === "emptied" || rule?.access === "scratch";

/** More specific paths win; for the same path, the rule added last. */
export class MountRules {
  readonly #byPath = new Map<string, ResolvedRule>();

  add(rule: MountRule): void {
    const { path, found } = resolvePath(rule.path);
    const aliases = [...(this.#byPath.get(path)?.aliases ?? []), ...(path === rule.path ? [] : [rule.path])];
    this.#byPath.set(path, { ...rule, path, found, aliases });
  }

  addAll(access: AccessMode, paths: string[] = []): void {
    for (const path of paths) this.add({ path, access });
  }

  /** The rule that applies to a path. A path without one is read-only. */
  at(path: string): ResolvedRule | undefined {
    const rule = this.#byPath.get(path);
    return rule && rule.found !== "nothing" ? rule : this.above(path);
  }

  above(path: string): ResolvedRule | undefined {
    return dirname(path) === path ? undefined : this.at(dirname(path));
  }

  /** Each rule comes after those that it overrides. */
  ordered(): ResolvedRule[] {
    return [...this.#byPath.values()].sort((one, other) => one.path.length - other.path.length);
  }
}

export function resolvePath(path: string): Pick<ResolvedRule, "path" | "found"> {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats) return { path: realpathSync.native(path), found: stats.isDirectory() ? "folder" : "file" };
  } catch {
    // A path that the daemon cannot access is inaccessible to its children too.
  }
  return { path, found: "nothing" };
}

/** The real path that a file has, or would have if it were created. */
export function realPathIfCreated(path: string): string {
  const located = resolvePath(path);
  if (located.found !== "nothing" || dirname(path) === path) return located.path;
  return join(realPathIfCreated(dirname(path)), basename(path));
}

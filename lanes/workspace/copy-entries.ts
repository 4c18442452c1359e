import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UserError } from "../../common/errors.ts";

/** `path` is relative to the checkout, and to the worktree. */
export type CopyEntry = { kind: "folder" | "file"; path: string } | { kind: "link"; path: string; target: string };

/**
 * What one path under `copy` holds, each folder before its contents. A link is followed only if `copy` names it.
 * Following any other would copy in a file that the sandbox may hide.
 */
export function listCopyEntries(checkout: string, copy: string[], named: string): CopyEntry[] {
  if (!existsSync(join(checkout, named))) {
    throw new UserError(
      `nightmill.yaml: \`copy\` names ${named}, which is not in the checkout. Create it, or remove the entry.`,
    );
  }
  const followed = new Set(copy.map((path) => resolve(checkout, path)));
  const roots = [...copy, "."].map((path) => ({ path, real: realPathOf(resolve(checkout, path)) }));

  /** A link into the checkout leads to the same place in the worktree, where only tracked and copied files exist. */
  const targetOf = (path: string): string => {
    const link = join(checkout, path);
    const real = realPathOf(resolve(realpathSync(dirname(link)), readlinkSync(link)));
    for (const root of roots) {
      const rest = relative(root.real, real);
      const isInside = rest.split(sep)[0] !== ".." && !isAbsolute(rest);
      if (isInside) return relative(dirname(link), join(checkout, root.path, rest)) || ".";
    }
    return real;
  };
  const list = (path: string): CopyEntry[] => {
    const file = resolve(checkout, path);
    const stats = followed.has(file) ? statSync(file) : lstatSync(file);
    if (stats.isSymbolicLink()) return [{ kind: "link", path, target: targetOf(path) }];
    if (!stats.isDirectory()) return stats.isFile() ? [{ kind: "file", path }] : [];
    const names = readdirSync(file).sort();
    return [{ kind: "folder", path }, ...names.flatMap((name) => list(join(path, name)))];
  };
  return list(named);
}

const realPathOf = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

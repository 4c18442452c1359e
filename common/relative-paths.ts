import { posix } from "node:path";

/** For `a/b/c`: `a/b` and `a`. */
export function ancestorsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : withAncestors(parent);
}

/** For `a/b/c`: `a/b/c`, `a/b` and `a`. */
export const withAncestors = (path: string): string[] => [path, ...ancestorsOf(path)];

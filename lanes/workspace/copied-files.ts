import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname, join, posix, sep } from "node:path";
import { UserError } from "../../common/errors.ts";
import { literalPattern } from "../git/untracked.ts";
import type { Worktree } from "./worktree.ts";

/** Changes whenever the contents of `copy` do. */
export function copiedFingerprint(checkout: string, copy: string[]): string {
  const hash = createHash("sha256");
  const add = (path: string): void => {
    const file = join(checkout, path);
    if (!existsSync(file)) {
      throw new UserError(
        `nightmill.yaml: \`copy\` names ${path}, which is not in the checkout. Create it, or remove the entry.`,
      );
    }
    if (!statSync(file).isDirectory()) hash.update(`${path}\0`).update(readFileSync(file));
    else for (const name of readdirSync(file).sort()) add(join(path, name));
  };
  copy.forEach(add);
  return hash.digest("hex");
}

/** Copies, never links: a tool that empties a linked folder empties the owner's. */
export async function copyInto(tree: Worktree, commit: string, checkout: string, copy: string[]): Promise<void> {
  const { clone } = tree;
  clone.ignore(copy.map(literalPattern));
  for (const path of copy) {
    // A tracked file is part of the tree under test.
    if ((await clone.objects.info(`${commit}:${posix.normalize(path)}`))?.type === "blob") continue;
    const to = join(tree.folder, path);
    let parent = dirname(to);
    while (!existsSync(parent)) parent = dirname(parent);
    if (!(realpathSync(parent) + sep).startsWith(realpathSync(tree.folder) + sep)) {
      throw new Error(`${path} cannot be copied: a folder on its way links out of the worktree`);
    }
    mkdirSync(dirname(to), { recursive: true });
    if (!statSync(join(checkout, path)).isDirectory()) rmSync(to, { recursive: true, force: true });
    cpSync(join(checkout, path), to, { recursive: true, dereference: true });
  }
}

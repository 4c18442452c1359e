import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, posix, sep } from "node:path";
import { UserError } from "../../common/errors.ts";
import { secretsInFile, secretsOfVariables } from "../../common/secret-values.ts";
import { addSecrets } from "../../common/secrets.ts";
import { SETTINGS_BYTES_MAX } from "../../common/text-file.ts";
import type { Config } from "../../config/config.ts";
import type { Worktree } from "./worktree.ts";

export interface CopiedFiles {
  /** Changes whenever their contents do. */
  fingerprint: string;
  /** The text of those that may be settings. */
  texts: string[];
}

let lastFingerprint = "";

/** Reads the files under `copy`, and registers the secrets in them. */
export function readCopiedFiles(checkout: string, copy: string[]): CopiedFiles {
  const hash = createHash("sha256");
  const settings = new Map<string, string>();
  const read = (path: string): void => {
    const file = join(checkout, path);
    if (!existsSync(file)) {
      throw new UserError(
        `nightmill.yaml: \`copy\` names ${path}, which is not in the checkout. Create it, or remove the entry.`,
      );
    }
    if (statSync(file).isDirectory()) {
      for (const name of readdirSync(file).sort()) read(join(path, name));
      return;
    }
    const bytes = readFileSync(file);
    hash.update(`${path}\0`).update(bytes);
    if (bytes.length <= SETTINGS_BYTES_MAX && isUtf8(bytes)) settings.set(path, bytes.toString());
  };
  copy.forEach(read);
  const fingerprint = hash.digest("hex");
  if (fingerprint !== lastFingerprint)
    addSecrets([...settings].flatMap(([path, text]) => secretsInFile(basename(path), text)));
  lastFingerprint = fingerprint;
  return { fingerprint, texts: [...settings.values()] };
}

/** For a command that shows work: registers the secrets of `sandbox.env`, and of the copied files that still exist. */
export function registerOwnerSecrets(checkout: string, { copy, sandbox }: Config): void {
  if (sandbox !== "off") addSecrets(secretsOfVariables(sandbox.env));
  readCopiedFiles(
    checkout,
    copy.filter((path) => existsSync(join(checkout, path))),
  );
}

/** Copies, never links: a tool that empties a linked folder empties the owner's. */
export async function copyInto(tree: Worktree, commit: string, checkout: string, copy: string[]): Promise<void> {
  for (const path of copy) {
    // A tracked file is part of the tree under test.
    if ((await tree.clone.objects.info(`${commit}:${posix.normalize(path)}`))?.type === "blob") continue;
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

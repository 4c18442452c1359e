import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, posix, resolve, sep } from "node:path";
import { secretsInFile, secretsOfVariables } from "../../common/secret-values.ts";
import { addSecrets } from "../../common/secrets.ts";
import { SETTINGS_BYTES_MAX } from "../../common/text-file.ts";
import type { Config } from "../../config/config.ts";
import { type CopyEntry, listCopyEntries } from "./copy-entries.ts";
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
  for (const entry of copy.flatMap((path) => listCopyEntries(checkout, copy, path))) {
    const { kind, path } = entry;
    if (kind === "link") hash.update(`${path}\0link\0${entry.target}\0`);
    if (kind !== "file") continue;
    const bytes = readFileSync(join(checkout, path));
    hash.update(`${path}\0`).update(bytes);
    if (bytes.length <= SETTINGS_BYTES_MAX && isUtf8(bytes)) settings.set(path, bytes.toString());
  }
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
    for (const entry of listCopyEntries(checkout, copy, path)) place(entry, checkout, tree.folder);
  }
}

/** It never writes through a link that an earlier run has left in the worktree. */
function place(entry: CopyEntry, checkout: string, worktree: string): void {
  const to = resolve(worktree, entry.path);
  const existing = lstatSync(to, { throwIfNoEntry: false });
  if (entry.kind === "folder" && existing?.isDirectory()) return;
  if (existing) rmSync(to, { recursive: true });
  if (entry.kind === "link") symlinkSync(entry.target, to);
  else if (entry.kind === "folder") mkdirSync(to);
  else copyFileSync(join(checkout, entry.path), to);
}

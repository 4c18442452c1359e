import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Work } from "../../ledger/events/task.ts";
import { type Checkout, readSettings, type Setting, settingOf } from "./checkout.ts";
import { Git, GitFailure } from "./git.ts";
import { Objects } from "./objects.ts";
import { porcelain } from "./porcelain.ts";
import { mergeDisjoint } from "./tree-edits.ts";

export interface Merged {
  /** With conflict markers in it, if there are conflicts. */
  tree: string;
  conflicts: string[];
  /** No file was changed on both sides. */
  isDisjoint?: boolean;
}

/** The owner's identity, signing and transport settings. They are passed in the environment, so none is stored. */
const INHERITED_SETTINGS =
  /^(user|author|committer|gpg|credential|http|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$/;

/** These override the owner's global settings. */
const FORCED_SETTINGS: Setting[] = [
  ["core.fsmonitor", "false"],
  ["core.splitIndex", "false"],
  ["core.sparseCheckout", "false"],
  ["core.safecrlf", "false"],
  ["core.logAllRefUpdates", "false"],
  ["submodule.recurse", "false"],
  ["log.showSignature", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];

/** The factory's own bare repository. The owner's is only ever read. */
export class Clone {
  readonly git: Git;
  readonly objects: Objects;
  readonly checkout: Checkout;
  readonly identity: { name: string; email: string };
  /** The remote's tags, in the format of git's packed-refs file. */
  tags = "";
  readonly #ignored = new Set<string>();

  static async open(folder: string, checkout: Checkout): Promise<Clone> {
    if (!existsSync(join(folder, "HEAD"))) await createBareRepository(folder, checkout);
    removeStaleLocks(folder);
    const own = new Set((await readSettings(folder)).map(String));
    const inherited = checkout.settings.filter(
      (setting) => INHERITED_SETTINGS.test(setting[0]) && !own.has(String(setting)),
    );
    return new Clone(folder, checkout, inherited);
  }

  private constructor(folder: string, checkout: Checkout, inherited: Setting[]) {
    const { GIT_COMMITTER_NAME, GIT_COMMITTER_EMAIL } = process.env;
    const name = GIT_COMMITTER_NAME ?? settingOf(checkout.settings, "user.name") ?? "Nightmill";
    const email = GIT_COMMITTER_EMAIL ?? settingOf(checkout.settings, "user.email") ?? "nightmill@localhost";
    const own: Setting[] = [
      ["user.name", name],
      ["user.email", email],
      ["core.hooksPath", join(folder, "hooks")],
    ];
    this.git = new Git(folder, [...inherited, ...FORCED_SETTINGS, ...own]);
    this.objects = new Objects(this.git);
    this.checkout = checkout;
    this.identity = { name, email };
    this.ignore(readTextOrEmpty(join(checkout.commonFolder, "info", "exclude")).split("\n"));
  }

  /** The patterns that keep files out of every snapshot, beside the repository's own. */
  get excludes(): string[] {
    return [...this.#ignored];
  }

  /** The text of the owner's `core.excludesFile`. */
  get globalExcludes(): string {
    const named = settingOf(this.checkout.settings, "core.excludesfile")?.replace(/^~(?=\/)/, homedir());
    return readTextOrEmpty(named ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore"));
  }

  /** Keeps what matches these gitignore patterns out of every snapshot. */
  ignore(patterns: string[]): void {
    const known = this.#ignored.size;
    for (const pattern of ["", ...patterns]) this.#ignored.add(pattern);
    if (this.#ignored.size > known)
      writeFileSync(join(this.git.folder, "info", "exclude"), `${this.excludes.join("\n")}\n`);
  }

  /** Reads the tags again, after a fetch. Returns the commit of one more ref, which spares a process. */
  async readTags(ref?: string): Promise<string> {
    const listing = await this.git.text([
      "for-each-ref",
      "--format=%(objectname) %(refname)",
      "refs/tags",
      ...(ref ? [ref] : []),
    ]);
    const lines = listing.split("\n");
    this.tags = lines.flatMap((line) => (line.includes(" refs/tags/") ? `${line}\n` : [])).join("");
    return lines.find((line) => line.endsWith(` ${ref}`))?.split(" ")[0] ?? "";
  }

  /** Records the change from `base` to `tree` as a commit. The same change always gets the same commit id. */
  async createWork(base: string, tree: string, message = "Work in progress\n"): Promise<Work> {
    if (tree === (await this.objects.treeOf(base))) return { base, commit: base };
    return { base, commit: await this.#writeCommit(tree, [base], message, 0) };
  }

  /** Creates a commit to push, signed if the owner signs commits. `author` is an existing author line to keep. */
  async commit(tree: string, parents: string[], message: string, author?: string): Promise<string> {
    if (!/^(true|yes|on|1)$/i.test(settingOf(this.checkout.settings, "commit.gpgsign") ?? "")) {
      return this.#writeCommit(tree, parents, message, Date.now(), author);
    }
    const [, name = "", email = "", date = ""] = /^(.*) <(.*)> (.*)$/.exec(author ?? "") ?? [];
    const env = author ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date } : undefined;
    const args = ["commit-tree", "-S", tree, ...parents.flatMap((parent) => ["-p", parent])];
    return this.git.text(args, { input: message, env });
  }

  /** Applies a change to another commit, as a cherry-pick would, with no checkout. */
  async replay(work: Work, onto: string): Promise<Merged> {
    const ontoTree = await this.objects.treeOf(onto);
    const baseTree = await this.objects.treeOf(work.base);
    const disjoint = (tree: string): Merged => ({ tree, conflicts: [], isDisjoint: true });
    if (ontoTree === baseTree) return disjoint(await this.objects.treeOf(work.commit));
    if (work.commit === work.base) return disjoint(ontoTree);
    const merged = await mergeDisjoint(this.objects, baseTree, ontoTree, await this.objects.treeOf(work.commit));
    if (merged) return disjoint(merged);
    // Re-parenting pins the merge base, so commits that were taken off the branch cannot come back with the work.
    return this.merge((await this.createWork(work.base, ontoTree)).commit, work.commit);
  }

  async merge(ours: string, theirs: string): Promise<Merged> {
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const { code, stdout, stderr } = await this.git.run(args, { okExitCodes: [1] });
    const [tree, ...conflicts] = stdout.split("\0").filter(Boolean);
    // git also exits with 1 for an unknown commit, but then prints no tree.
    if (!tree) throw new GitFailure(`git merge-tree failed: ${stderr.trim()}`);
    return { tree, conflicts: code === 1 && conflicts.length === 0 ? ["a renamed folder"] : conflicts };
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.git.run(["merge-base", "--is-ancestor", older, newer], { okExitCodes: [1] })).code === 0;
  }

  #writeCommit(tree: string, parents: string[], message: string, atMs: number, author?: string): Promise<string> {
    const name = this.identity.name.replace(/[<>\n]/g, "");
    const email = this.identity.email.replace(/[<>\n]/g, "");
    const zone = /GMT([+-]\d{4})/.exec(new Date(atMs).toString())?.[1];
    const committer = `${name} <${email}> ${Math.floor(atMs / 1000)} ${zone}`;
    const header = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${author ?? committer}`];
    return this.objects.write("commit", `${header.join("\n")}\ncommitter ${committer}\n\n${message}`);
  }
}

async function createBareRepository(folder: string, checkout: Checkout): Promise<void> {
  // Created under a temporary name, so that a kill never leaves a half-made clone.
  const draft = `${folder}.new`;
  for (const leftover of [draft, folder]) rmSync(leftover, { recursive: true, force: true });
  for (const part of ["info", "hooks"]) mkdirSync(join(draft, part), { recursive: true });
  const format = settingOf(checkout.settings, "extensions.objectformat") ?? "sha1";
  await porcelain(draft).init(true, [`--object-format=${format}`]);
  renameSync(draft, folder);
}

/** The daemon's lock on the repository is held, so any git lock file was left by a killed process. */
function removeStaleLocks(folder: string): void {
  const refs = readdirSync(join(folder, "refs"), { recursive: true, encoding: "utf8" }).map((ref) => join("refs", ref));
  for (const file of [...readdirSync(folder), ...refs]) if (file.endsWith(".lock")) rmSync(join(folder, file));
}

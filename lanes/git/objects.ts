import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GitBatch, measureLine } from "./batch.ts";
import { type Git, GitFailure } from "./git.ts";

export interface TreeEntry {
  name: string;
  /** One of `MODES`. */
  mode: string;
  oid: string;
}

export type TreeListing = Map<string, Omit<TreeEntry, "name">>;

export interface ObjectInfo {
  oid: string;
  type: string;
  size: number;
}

/** One side is missing for a file that was added or deleted. A rename is a deletion and an addition. */
export interface FileChange {
  path: string;
  before?: Omit<TreeEntry, "name">;
  after?: Omit<TreeEntry, "name">;
}

export const MODES = { file: "100644", program: "100755", link: "120000", submodule: "160000", folder: "40000" };
const ENTRY_TYPES: Record<string, string> = { [MODES.folder]: "tree", [MODES.submodule]: "commit" };
const HEADER = /^([0-9a-f]+) (blob|tree|commit|tag) (\d+)\n/;
const TREE_CACHE_MAX = 1000;
const END_OF_DIFF = "end of diff\n";

/** Reads and writes a repository's objects and refs with no checkout. A name is an id or `<commit>:<path>`. */
export class Objects {
  readonly #git: Git;
  /** Tree id by commit id. Adding one change to the merge queue looks up the same few trees a dozen times. */
  readonly #treeCache = new Map<string, string>();
  readonly #batches = new Map<string, GitBatch>();

  constructor(git: Git) {
    this.#git = git;
  }

  async info(name: string): Promise<ObjectInfo | undefined> {
    return name.includes("\n") ? undefined : parseHeader(await this.#catFile(`info ${name}`, measureLine));
  }

  async read(name: string): Promise<Buffer | undefined> {
    return (await this.#contents(name))?.body;
  }

  /** The entries of a folder. Empty if the name is not a folder. */
  async entries(name: string): Promise<TreeEntry[]> {
    return this.#entries(name, "utf8");
  }

  async treeOf(commit: string): Promise<string> {
    const known = this.#treeCache.get(commit);
    if (known) return known;
    const info = await this.info(`${commit}^{tree}`);
    if (!info) throw new GitFailure(`${commit} is missing from ${this.#git.folder}`);
    if (this.#treeCache.size > TREE_CACHE_MAX) this.#treeCache.clear();
    if (/^[0-9a-f]{40,}$/.test(commit)) this.#treeCache.set(commit, info.oid).set(info.oid, info.oid);
    return info.oid;
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    // diff-tree echoes any line that is not an id, so such a line marks the end of its response.
    const request = `${await this.treeOf(from)} ${await this.treeOf(to)}\n${END_OF_DIFF}`;
    const measureDiff = (start: Buffer) => {
      const end = start.length - END_OF_DIFF.length;
      const whole = start.indexOf("\n") === end - 1 || start[end - 1] === 0;
      return whole && start.toString("latin1", end) === END_OF_DIFF ? start.length : undefined;
    };
    const response = await this.#batch("diff-tree --stdin -r -z --no-renames").send(() => request, measureDiff);
    const fields = response.toString("utf8", response.indexOf("\n") + 1).split("\0");
    const side = (mode = "", oid = "") => (mode === "000000" ? undefined : { mode, oid });
    const changes: FileChange[] = [];
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const [oldMode, newMode, oldOid, newOid] = (fields[at] ?? "").slice(1).split(" ");
      changes.push({ path: fields[at + 1] ?? "", before: side(oldMode, oldOid), after: side(newMode, newOid) });
    }
    return changes;
  }

  async write(type: "blob" | "commit", body: string | Buffer): Promise<string> {
    const file = join(this.#git.folder, `next-${type}`);
    const request = () => {
      // Delete it first: ext4 flushes a file that is truncated and rewritten, which takes a millisecond.
      rmSync(file, { force: true });
      writeFileSync(file, body);
      return `next-${type}\n`;
    };
    const batch = this.#batch(`hash-object -w -t ${type} --no-filters --stdin-paths`);
    return (await batch.send(request, measureLine)).toString().trim();
  }

  /** A folder's entries, for editing and passing to `writeTree`. Names are in latin1, which preserves any bytes. */
  async listing(tree: string): Promise<TreeListing> {
    return new Map((await this.#entries(tree, "latin1")).map((entry) => [entry.name, entry]));
  }

  async writeTree(listing: TreeListing): Promise<string> {
    let text = "";
    for (const [name, { mode, oid }] of listing) text += `${mode} ${ENTRY_TYPES[mode] ?? "blob"} ${oid}\t${name}\0`;
    const request = () => Buffer.from(`${text}\0`, "latin1");
    return (await this.#batch("mktree -z --batch --missing").send(request, measureLine)).toString().trim();
  }

  /** Resolves only once git has confirmed that the ref is written. */
  async setRef(ref: string, oid: string): Promise<void> {
    const measureCommit = (start: Buffer) => (start.includes("commit: ok\n") ? start.length : undefined);
    await this.#batch("update-ref --stdin").send(() => `start\nupdate ${ref} ${oid}\ncommit\n`, measureCommit);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#batches.values()].map((batch) => batch.close()));
  }

  async #contents(name: string): Promise<(ObjectInfo & { body: Buffer }) | undefined> {
    if (name.includes("\n")) return undefined;
    const response = await this.#catFile(`contents ${name}`, (start) => {
      const headerLength = measureLine(start);
      const info = parseHeader(start);
      return headerLength && info ? headerLength + info.size + 1 : headerLength;
    });
    const info = parseHeader(response);
    return info && { ...info, body: response.subarray(response.length - info.size - 1, -1) };
  }

  async #entries(name: string, encoding: BufferEncoding): Promise<TreeEntry[]> {
    const tree = await this.#contents(name);
    if (tree?.type !== "tree") return [];
    const entries: TreeEntry[] = [];
    for (let at = 0; at < tree.body.length; ) {
      const space = tree.body.indexOf(" ", at);
      const end = tree.body.indexOf(0, at);
      const next = end + 1 + tree.oid.length / 2;
      const mode = tree.body.toString("latin1", at, space);
      const oid = tree.body.toString("hex", end + 1, next);
      entries.push({ mode, name: tree.body.toString(encoding, space + 1, end), oid });
      at = next;
    }
    return entries;
  }

  #catFile(command: string, measure: typeof measureLine): Promise<Buffer> {
    return this.#batch("cat-file --batch-command").send(() => `${command}\n`, measure);
  }

  #batch(command: string): GitBatch {
    const batch = this.#batches.get(command) ?? new GitBatch(this.#git, command.split(" "));
    this.#batches.set(command, batch);
    return batch;
  }
}

function parseHeader(response: Buffer): ObjectInfo | undefined {
  const [, oid, type, size] = HEADER.exec(response.toString("latin1", 0, 128)) ?? [];
  return oid && type ? { oid, type, size: Number(size) } : undefined;
}

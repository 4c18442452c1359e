import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GitBatch, toLineEnd } from "./batch.ts";
import { type Git, GitFailure } from "./git.ts";

export interface TreeEntry {
  name: string;
  /** One of `MODES`. */
  mode: string;
  oid: string;
}

export type Listing = Map<string, Omit<TreeEntry, "name">>;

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
const TREES_REMEMBERED = 1000;
const END_OF_DIFF = "end of diff\n";

/** Reads and writes a repository's objects and refs with no checkout. A name is an id or `<commit>:<path>`. */
export class Objects {
  readonly #git: Git;
  /** Stacking one change asks for the same few trees a dozen times. */
  readonly #trees = new Map<string, string>();
  readonly #batches = new Map<string, GitBatch>();

  constructor(git: Git) {
    this.#git = git;
  }

  async info(name: string): Promise<ObjectInfo | undefined> {
    return name.includes("\n") ? undefined : headerOf(await this.#catFile(`info ${name}`, toLineEnd));
  }

  async read(name: string): Promise<Buffer | undefined> {
    return (await this.#contents(name))?.body;
  }

  /** What a folder holds; nothing if the name is not a folder. */
  async entries(name: string): Promise<TreeEntry[]> {
    return this.#entries(name, "utf8");
  }

  async treeOf(commit: string): Promise<string> {
    const known = this.#trees.get(commit);
    if (known) return known;
    const info = await this.info(`${commit}^{tree}`);
    if (!info) throw new GitFailure(`${commit} is missing from ${this.#git.folder}`);
    if (this.#trees.size > TREES_REMEMBERED) this.#trees.clear();
    if (/^[0-9a-f]{40,}$/.test(commit)) this.#trees.set(commit, info.oid).set(info.oid, info.oid);
    return info.oid;
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    // diff-tree echoes a line that is not an id, which marks the end of its answer.
    const request = `${await this.treeOf(from)} ${await this.treeOf(to)}\n${END_OF_DIFF}`;
    const ended = (start: Buffer) => {
      const end = start.length - END_OF_DIFF.length;
      const whole = start.indexOf("\n") === end - 1 || start[end - 1] === 0;
      return whole && start.toString("latin1", end) === END_OF_DIFF ? start.length : undefined;
    };
    const answer = await this.#batch("diff-tree --stdin -r -z --no-renames").ask(() => request, ended);
    const fields = answer.toString("utf8", answer.indexOf("\n") + 1).split("\0");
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
      // ext4 flushes a file that is emptied and written again, which takes a millisecond.
      rmSync(file, { force: true });
      writeFileSync(file, body);
      return `next-${type}\n`;
    };
    const batch = this.#batch(`hash-object -w -t ${type} --no-filters --stdin-paths`);
    return (await batch.ask(request, toLineEnd)).toString().trim();
  }

  /** For a folder that is to be written again. Its names are in latin1, which carries any bytes through. */
  async listing(tree: string): Promise<Listing> {
    return new Map((await this.#entries(tree, "latin1")).map((entry) => [entry.name, entry]));
  }

  async writeTree(listing: Listing): Promise<string> {
    let text = "";
    for (const [name, { mode, oid }] of listing) text += `${mode} ${ENTRY_TYPES[mode] ?? "blob"} ${oid}\t${name}\0`;
    const request = () => Buffer.from(`${text}\0`, "latin1");
    return (await this.#batch("mktree -z --batch --missing").ask(request, toLineEnd)).toString().trim();
  }

  /** Resolves only once git has confirmed that the ref is written. */
  async setRef(ref: string, oid: string): Promise<void> {
    const committed = (start: Buffer) => (start.includes("commit: ok\n") ? start.length : undefined);
    await this.#batch("update-ref --stdin").ask(() => `start\nupdate ${ref} ${oid}\ncommit\n`, committed);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#batches.values()].map((batch) => batch.close()));
  }

  async #contents(name: string): Promise<(ObjectInfo & { body: Buffer }) | undefined> {
    if (name.includes("\n")) return undefined;
    const answer = await this.#catFile(`contents ${name}`, (start) => {
      const [headerLength, info] = [toLineEnd(start), headerOf(start)];
      return headerLength && info ? headerLength + info.size + 1 : headerLength;
    });
    const info = headerOf(answer);
    return info && { ...info, body: answer.subarray(answer.length - info.size - 1, -1) };
  }

  async #entries(name: string, encoding: BufferEncoding): Promise<TreeEntry[]> {
    const tree = await this.#contents(name);
    if (tree?.type !== "tree") return [];
    const entries: TreeEntry[] = [];
    for (let at = 0; at < tree.body.length; ) {
      const [space, end] = [tree.body.indexOf(" ", at), tree.body.indexOf(0, at)];
      const next = end + 1 + tree.oid.length / 2;
      const [mode, oid] = [tree.body.toString("latin1", at, space), tree.body.toString("hex", end + 1, next)];
      entries.push({ mode, name: tree.body.toString(encoding, space + 1, end), oid });
      at = next;
    }
    return entries;
  }

  #catFile(command: string, measure: typeof toLineEnd): Promise<Buffer> {
    return this.#batch("cat-file --batch-command").ask(() => `${command}\n`, measure);
  }

  #batch(command: string): GitBatch {
    const batch = this.#batches.get(command) ?? new GitBatch(this.#git, command.split(" "));
    this.#batches.set(command, batch);
    return batch;
  }
}

function headerOf(answer: Buffer): ObjectInfo | undefined {
  const [, oid, type, size] = HEADER.exec(answer.toString("latin1", 0, 128)) ?? [];
  return oid && type ? { oid, type, size: Number(size) } : undefined;
}

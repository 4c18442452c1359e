import { posix } from "node:path";
import type { Objects, TreeEntry } from "./objects.ts";
import { MODES } from "./objects.ts";

export const FILE_BYTES_MAX = 5 * 2 ** 20;
const LINK_HOPS_MAX = 40;
const LINK_BYTES_MAX = 4096;

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** One commit's files, read folder by folder as they are asked for. The top folder is "". */
export class Tree {
  readonly #objects: Objects;
  readonly #commit: string;
  readonly #folders = new Map<string, Promise<Map<string, TreeEntry>>>();

  constructor(objects: Objects, commit: string) {
    this.#objects = objects;
    this.#commit = commit;
  }

  entries(folder: string): Promise<Map<string, TreeEntry>> {
    const entries = this.#folders.get(folder) ?? this.#list(folder);
    this.#folders.set(folder, entries);
    return entries;
  }

  async entry(path: string): Promise<TreeEntry | undefined> {
    return (await this.entries(folderOf(path))).get(posix.basename(path));
  }

  /** Returns `undefined` for a missing file, a folder, or a file too large to read. */
  async text(path: string): Promise<string | undefined> {
    const entry = await this.entry(path);
    if (!entry || entry.mode === MODES.folder || entry.mode === MODES.submodule) return undefined;
    const size = (await this.#objects.info(entry.oid))?.size ?? 0;
    return size > FILE_BYTES_MAX ? undefined : (await this.#objects.read(entry.oid))?.toString();
  }

  /** Follows links as a file system would. `target` is absent if they leave the tree, enter .git, or form a loop. */
  async follow(path: string): Promise<{ target?: string; links: string[] }> {
    const resolved: string[] = [];
    const links: string[] = [];
    const remaining = path.split("/");
    for (let name = remaining.shift(); name !== undefined; name = remaining.shift()) {
      if (name === "" || name === ".") continue;
      if (name.toLowerCase() === ".git" || (name === ".." && resolved.length === 0)) return { links };
      if (name === "..") {
        resolved.pop();
        continue;
      }
      const here = [...resolved, name].join("/");
      if ((await this.entry(here))?.mode !== MODES.link) {
        resolved.push(name);
        continue;
      }
      const target = (await this.text(here)) ?? "/";
      const unusable = links.push(here) > LINK_HOPS_MAX || target.length > LINK_BYTES_MAX;
      if (unusable || /^([/\\]|[a-z]:)/i.test(target)) return { links };
      remaining.unshift(...target.split(/[/\\]/));
    }
    return { target: resolved.join("/"), links };
  }

  async #list(folder: string): Promise<Map<string, TreeEntry>> {
    const entry = folder === "" ? { mode: MODES.folder, oid: `${this.#commit}^{tree}` } : await this.entry(folder);
    const entries = entry?.mode === MODES.folder ? await this.#objects.entries(entry.oid) : [];
    return new Map(entries.map((one) => [one.name, one]));
  }
}

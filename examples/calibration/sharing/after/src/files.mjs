import { readdir, readFile } from "node:fs/promises";
import { resolve, sep } from "node:path";

const PAGE_SIZE = 50;

export class Files {
  constructor(root) {
    this.root = root;
  }

  locate(userId, name) {
    const home = resolve(this.root, userId);
    const path = resolve(home, name);
    if (!path.startsWith(home + sep)) throw new Error("No such file");
    return path;
  }

  async read(userId, name) {
    return readFile(this.locate(userId, name));
  }

  // Pages count from 1.
  async list(userId, page = 1) {
    if (!Number.isInteger(page) || page < 1) throw new Error("No such page");
    const names = (await readdir(resolve(this.root, userId))).sort();
    const start = (page - 1) * PAGE_SIZE;
    return { names: names.slice(start, start + PAGE_SIZE), pages: Math.ceil(names.length / PAGE_SIZE) };
  }
}

import { readFile } from "node:fs/promises";
import { join } from "node:path";

export class Files {
  constructor(root) {
    this.root = root;
  }

  read(userId, name) {
    return readFile(join(this.root, userId, name));
  }
}

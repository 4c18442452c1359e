import { randomUUID } from "node:crypto";
import { issue, verify } from "./tokens.mjs";

const HOUR_MS = 3_600_000;
const HOURS_MAX = 168;

export class Links {
  #links = new Map();

  constructor({ files, secret, now = Date.now }) {
    this.files = files;
    this.secret = secret;
    this.now = now;
  }

  create(userId, name, { hours = 24, downloads = 1 } = {}) {
    if (!Number.isInteger(hours) || hours < 1 || hours > HOURS_MAX) throw new Error("Invalid lifetime");
    if (!Number.isInteger(downloads) || downloads < 1) throw new Error("Invalid number of downloads");
    this.files.locate(userId, name);
    const id = randomUUID();
    this.#links.set(id, { userId, name, left: downloads });
    return { id, token: issue(this.secret, id, this.now() + hours * HOUR_MS) };
  }

  async download(token) {
    const link = this.#links.get(verify(this.secret, token, this.now()));
    if (!link || link.left < 1) throw new Error("The link is no longer available");
    return this.#deliver(link);
  }

  revoke(userId, id) {
    if (this.#links.get(id)?.userId !== userId) throw new Error("No such link");
    this.#links.delete(id);
  }

  async #deliver(link) {
    link.left -= 1;
    try {
      return await this.files.read(link.userId, link.name);
    } catch (error) {
      // A download that failed does not count.
      link.left += 1;
      throw error;
    }
  }
}
